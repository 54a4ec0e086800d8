#include "jit/mono/line_table.h"

// On opening a table, Mono initializes the method's class, which for shared generic code it would
// do later or never. That numbers the class's interfaces, and the code of every later cast depends
// on those numbers. So until the table is open, the method seems to belong to System.Object.
void line_table_lend(struct line_table_loan *loan, struct compile *compile)
{
    if (compile->debug_info)
        return;
    *loan = (struct line_table_loan){true, compile->method};
    memcpy(&loan->stand_in, compile->method, METHOD_SIZE);
    loan->stand_in.klass = mono_get_object_class();
    compile->method = (MonoMethod *)&loan->stand_in;
    compile->debug_info = monoeg_malloc0(sizeof(*compile->debug_info));
}

void line_table_opened(struct line_table_loan *loan, struct compile *compile)
{
    if (loan->method)
        compile->method = loan->method;
    loan->method = NULL;
}

bool line_table_take_back(struct line_table_loan *loan, struct compile *compile)
{
    struct line_table *table = compile->debug_info;
    if (!loan->is_lent || !table)
        return false;
    mono_debug_free_method_jit_info(table->jit);
    if (table->line_numbers)
        monoeg_g_array_free(table->line_numbers, true);
    mono_free(table);
    compile->debug_info = NULL;
    return true;
}
