# Sequitur's digram index. Most look-ups fail, so a bucket's summary answers them alone: one word,
# with a byte of each entry's hash. The summaries stay in the cache long after the entries have
# outgrown it, and comparing all their bytes at once leaves the processor little to mispredict.
#
# An entry is the node where a digram starts, and the caller confirms a hit there.

from libc.stdint cimport int32_t, uint32_t, uint64_t

# Every x86-64 processor has SSE2. The checked build goes without, which tests the other way.
cdef extern from *:
    """
    #if defined(__GNUC__) && defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
    #include <emmintrin.h>
    #define GRAMMAR_HAS_SSE2 1
    #define grammar_equal_bytes(word, byte) \\
        _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_cvtsi64_si128(word), _mm_set1_epi8(byte)))
    #define grammar_lowest_bit(bits) __builtin_ctzll(bits)
    #else
    #define GRAMMAR_HAS_SSE2 0
    #define grammar_equal_bytes(word, byte) 0
    #define grammar_lowest_bit(bits) 0
    #endif
    """
    const bint HAS_SSE2 "GRAMMAR_HAS_SSE2"
    uint64_t equal_bytes "grammar_equal_bytes"(uint64_t word, uint32_t byte) noexcept nogil
    uint64_t lowest_bit "grammar_lowest_bit"(uint64_t bits) noexcept nogil

cdef enum:
    BUCKET = 8  # bytes in a summary. The highest counts the entries that had to go further on
    PASSED_SHIFT = 56
    MAX_PASSED = 255  # a count that gets here stays
    MAX_LOAD = 5  # entries a bucket

cdef struct Table:
    uint64_t* summaries  # a byte is 0 for an empty slot
    int32_t* entries
    uint32_t mask
    int shift
    Py_ssize_t size


cdef inline uint32_t tag_of(int32_t left, int32_t right) noexcept nogil:
    """A hash whose lowest byte, the one for the summary, is not 0."""
    cdef uint32_t tag = (
        <uint32_t>left * 0x9E3779B97F4A7C15ULL + <uint32_t>right * 0xC2B2AE3D27D4EB4FULL
    ) >> 32
    return tag + ((tag & 0xFF) == 0)


cdef inline uint32_t home_of(const Table* table, uint32_t tag) noexcept nogil:
    return tag >> table.shift


cdef inline uint32_t after(const Table* table, uint32_t bucket) noexcept nogil:
    return (bucket + 1) & table.mask


cdef inline uint64_t slots_like(const Table* table, uint32_t bucket, uint32_t tag) noexcept nogil:
    """A set of slots, with a bit for each. Tag 0 gives the empty ones."""
    if HAS_SSE2:
        return equal_bytes(table.summaries[bucket], tag) & 0x7F
    cdef uint64_t differences = table.summaries[bucket] ^ (tag & 0xFF) * 0x0101010101010101ULL
    cdef uint64_t low = 0x7F7F7F7F7F7F7F7FULL
    # Adding `low` carries into a byte's top bit unless the rest of the byte is 0.
    return ~((differences & low) + low | differences) & 0x0080808080808080ULL


cdef inline uint64_t first_of(uint64_t slots) noexcept nogil:
    """The lowest slot's number."""
    if HAS_SSE2:
        return lowest_bit(slots)
    # Its bit, as a factor, shifts that byte of a table to the top.
    return ((slots & ~(slots - 1)) >> 7) * 0x0001020304050607ULL >> 56


cdef inline int32_t* entry_at(const Table* table, uint32_t bucket, uint64_t slots) noexcept nogil:
    """The entry in the first of the slots."""
    return &table.entries[<uint64_t>bucket * BUCKET + first_of(slots)]


cdef inline uint32_t n_passed(const Table* table, uint32_t bucket) noexcept nogil:
    return table.summaries[bucket] >> PASSED_SHIFT


cdef inline bint may_hold(const Table* table, uint32_t tag) noexcept nogil:
    cdef uint32_t home = home_of(table, tag)
    return slots_like(table, home, tag) or n_passed(table, home)


cdef inline void insert(Table* table, uint32_t tag, int32_t node) noexcept nogil:
    cdef uint32_t bucket = home_of(table, tag)
    while not slots_like(table, bucket, 0):
        if n_passed(table, bucket) < MAX_PASSED:
            table.summaries[bucket] += 1ULL << PASSED_SHIFT
        bucket = after(table, bucket)
    cdef uint64_t empty = slots_like(table, bucket, 0)
    entry_at(table, bucket, empty)[0] = node
    table.summaries[bucket] |= <uint64_t>(tag & 0xFF) << 8 * first_of(empty)
    table.size += 1


cdef inline void remove(Table* table, uint32_t tag, int32_t node) noexcept nogil:
    """Delete an entry that is known to be there."""
    cdef uint32_t bucket = home_of(table, tag)
    cdef uint64_t slots
    table.size -= 1
    while True:
        slots = slots_like(table, bucket, tag)
        while slots:
            if entry_at(table, bucket, slots)[0] == node:
                table.summaries[bucket] &= ~(0xFFULL << 8 * first_of(slots))
                return
            slots &= slots - 1
        if n_passed(table, bucket) < MAX_PASSED:
            table.summaries[bucket] -= 1ULL << PASSED_SHIFT
        bucket = after(table, bucket)
