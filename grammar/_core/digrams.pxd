# Sequitur's digram index: linear probing, with deletion by shifting back so that constant churn
# leaves no tombstones. An entry holds a digram's hash and not its two symbols, which keeps it to
# 8 bytes; the caller confirms a hit in the node, which it is about to visit anyway.

from libc.stdint cimport int32_t, uint32_t, uint64_t

cdef struct Entry:
    uint32_t tag  # 0 in an empty slot
    int32_t node

cdef struct Table:
    Entry* entries
    uint32_t mask
    int shift
    Py_ssize_t size


cdef inline uint32_t tag_of(int32_t left, int32_t right) noexcept nogil:
    cdef uint64_t mixed = (
        <uint32_t>left * 0x9E3779B97F4A7C15ULL + <uint32_t>right * 0xC2B2AE3D27D4EB4FULL
    )
    return <uint32_t>(mixed >> 32) | 1


cdef inline uint32_t home_of(const Table* table, uint32_t tag) noexcept nogil:
    return tag >> table.shift


cdef inline uint32_t after(const Table* table, uint32_t slot) noexcept nogil:
    return (slot + 1) & table.mask


cdef inline void insert(Table* table, uint32_t tag, int32_t node) noexcept nogil:
    cdef uint32_t slot = home_of(table, tag)
    while table.entries[slot].tag:
        slot = after(table, slot)
    table.entries[slot] = Entry(tag, node)
    table.size += 1


cdef inline void remove(Table* table, uint32_t tag, int32_t node) noexcept nogil:
    """Delete an entry that is known to be there."""
    cdef uint32_t hole = home_of(table, tag)
    cdef uint32_t slot, displacement
    while table.entries[hole].node != node:
        hole = after(table, hole)
    slot = after(table, hole)
    # No entry may be cut off from its home by an empty slot.
    while table.entries[slot].tag:
        displacement = (slot - home_of(table, table.entries[slot].tag)) & table.mask
        if displacement >= (slot - hole) & table.mask:
            table.entries[hole] = table.entries[slot]
            hole = slot
        slot = after(table, slot)
    table.entries[hole].tag = 0
    table.size -= 1
