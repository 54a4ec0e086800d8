// Capstone uses some of its allocations without checking them. It makes only a few, at first use.
#pragma once

// Gives it a reserve to fall back on when the heap is exhausted. Call it before `cs_open`.
void capstone_reserve_memory(void);
