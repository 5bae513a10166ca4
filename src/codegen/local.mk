libatomscope_a_SOURCES += \
	src/codegen/compiler.c src/codegen/compiler.h \
	src/codegen/conditionals.c src/codegen/conditionals.h \
	src/codegen/export.c src/codegen/export.h \
	src/codegen/kernel_source.c src/codegen/kernel_source.h \
	src/codegen/launch_config.c src/codegen/launch_config.h \
	src/codegen/listing.c src/codegen/listing.h \
	src/codegen/ptx.c src/codegen/ptx.h \
	src/codegen/source_builder.c src/codegen/source_builder.h \
	src/codegen/variant.c src/codegen/variant.h

unit_tests += tests/unit/cache_key
tests_unit_cache_key_SOURCES = tests/unit/cache_key.c
unit_tests += tests/unit/conditionals
tests_unit_conditionals_SOURCES = tests/unit/conditionals.c
unit_tests += tests/codegen/hashing_variant
tests_codegen_hashing_variant_SOURCES = tests/codegen/hashing_variant.c
