// Anonymous memory that has been read but never written maps the kernel's one page of zeros.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Also true where no page is mapped. It never touches the address, which may be invalid.
bool is_zero_page(uintptr_t address);
