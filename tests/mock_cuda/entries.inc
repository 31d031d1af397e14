// Passes each call on to Python. Every parameter of the driver's is an integer or a pointer, so one form serves all.

typedef unsigned long Word;

int Py_IsInitialized(void);
int PyGILState_Ensure(void);
void PyGILState_Release(int);
void PyErr_Fetch(void**, void**, void**);
void PyErr_Restore(void*, void*, void*);

enum { deinitialised = 4 };

static int (*handler)(int, Word*);

void set_handler(int (*given)(int, Word*)) { handler = given; }

// A destructor may call the driver while an exception is on its way.
int pass_on(int number, Word* arguments) {
  if (!Py_IsInitialized()) return deinitialised;
  const int state = PyGILState_Ensure();
  void* pending[3];
  PyErr_Fetch(&pending[0], &pending[1], &pending[2]);
  const int status = handler(number, arguments);
  PyErr_Restore(pending[0], pending[1], pending[2]);
  PyGILState_Release(state);
  return status;
}

#define ENTRY(name, number)                                                                                            \
  int name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k) {                   \
    return pass_on(number, (Word[]){a, b, c, d, e, f, g, h, i, j, k});                                                 \
  }
