# The warnings and sanitizers that all of the project's code is built with.

function(cairn_warnings target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wconversion -Wshadow -Wvla -Wno-missing-field-initializers
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
    "$<$<COMPILE_LANGUAGE:CXX>:-Wpedantic;-Wsign-conversion;-Wmissing-declarations>"
    $<$<BOOL:${CAIRN_WERROR}>:-Werror>)
endfunction()

if(CAIRN_SANITIZE)
  add_compile_options(-fsanitize=${CAIRN_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g)
  add_compile_definitions(CAIRN_SANITIZE)
  add_link_options(-fsanitize=${CAIRN_SANITIZE})
endif()
