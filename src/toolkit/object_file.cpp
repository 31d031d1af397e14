#include "toolkit/object_file.h"

#include "toolkit/expected.h"
#include "toolkit/targets.h"

#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/TargetParser/Triple.h>

namespace jitney::toolkit {

ObjectFile::ObjectFile(std::string_view bytes)
    : bytes_(llvm::MemoryBuffer::getMemBufferCopy(bytes)),
      file_(check(llvm::object::ObjectFile::createObjectFile(*bytes_))) {}

ObjectFile::~ObjectFile() = default;

std::vector<Section> ObjectFile::sections() const {
  std::vector<Section> sections;
  for (const llvm::object::SectionRef& section : file_->sections())
    sections.push_back({.name = check(section.getName()),
                        .data = section.isBSS() ? "" : check(section.getContents()),
                        .address = section.getAddress(),
                        .size = section.getSize(),
                        .is_text = section.isText()});
  return sections;
}

void ObjectFile::check_loadable() const {
  if (!file_->isELF() || !runs_here(file_->makeTriple().str()))
    throw Error("this process cannot run an object file of format " + file_->getFileFormatName().str());
  if (!file_->isRelocatableObject()) throw Error("the file is a program or a shared library, not an object file");
}

} // namespace jitney::toolkit
