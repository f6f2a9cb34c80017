# An older R gets today's compilers from conda-forge, which by default refuse code that its packages held.
CFLAGS += -std=gnu17 -Wno-error=implicit-function-declaration -Wno-error=incompatible-pointer-types
CXXFLAGS += -Wno-template-body
CXX11FLAGS += -Wno-template-body
CXX14FLAGS += -Wno-template-body
CXX17FLAGS += -Wno-template-body
