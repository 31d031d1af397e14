from collections.abc import Callable
from typing import Any

from jitney.core import types
from jitney.core.datamodel import models


class DataModelManager:
    def __init__(self) -> None:
        self._classes: dict[type, Any] = {
            types.Type: models.LeafModel,
            types.Boolean: models.BooleanModel,
            types.Complex: models.ComplexModel,
            types.Array: models.ArrayModel,
            types.BaseTuple: models.TupleModel,
            types.Optional: models.OptionalModel,
            types.CPointer: models.PointerModel,
            types.RawPointer: models.PointerModel,
            types.ExternalFunctionPointer: models.PointerModel,
            types.SliceType: models.SliceModel,
            types.UnicodeType: models.StringModel,
            types.Bytes: models.BytesModel,
            types.PyObject: models.ObjectModel,
            **dict.fromkeys((types.Record, types.CharSeq, types.UnicodeCharSeq), models.ItemBytesModel),
        }

    def register(self, type_class: type, model_class: Any) -> None:
        self._classes[type_class] = model_class

    def class_for(self, fe_type: types.Type) -> Any:
        if fe_type == types.float16:
            return models.ItemBytesModel
        found = next(self._classes[base] for base in type(fe_type).__mro__ if base in self._classes)
        is_users_opaque = isinstance(fe_type, types.Opaque) and fe_type._native is None
        return models.OpaqueModel if found is models.LeafModel and is_users_opaque else found

    def lookup(self, fe_type: types.Type) -> Any:
        return self.class_for(fe_type)(self, fe_type)

    __getitem__ = lookup


default_manager = DataModelManager()


def register_default(type_class: type) -> Callable[[Any], Any]:
    """Make the decorated model say what the values of these types consist of."""

    def register(model_class: Any) -> Any:
        if not issubclass(model_class, models.USER_MODELS):
            raise TypeError(f"{model_class.__name__} must derive from StructModel, PrimitiveModel or OpaqueModel")
        default_manager.register(type_class, model_class)
        return model_class

    return register
