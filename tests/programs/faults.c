// The native side of faults.cs.
int write_slot(int *slot);
int visit_slots(int count, int (*visitor)(int));
int divide(int dividend, int divisor);

int write_slot(int *slot)
{
    *slot = 1;
    return 0;
}

int visit_slots(int count, int (*visitor)(int))
{
    int sum = 0;
    for (int slot = 0; slot < count; slot++)
        sum += visitor(slot);
    return sum;
}

int divide(int dividend, int divisor)
{
    return dividend / divisor;
}
