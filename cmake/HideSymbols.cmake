# A script, run during the build: writes to SOURCE the C that marks as hidden each global symbol that
# NM finds defined in OBJECT. Linked together, a symbol has the least visibility that any object gives it.
execute_process(COMMAND ${NM} -P -g --defined-only ${OBJECT}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "([^ \n]+) [^\n]*" [[__asm__(".globl \1\\n.hidden \1");]] directives "${symbols}")
file(WRITE ${SOURCE} "${directives}")
