"""Sequitur (Nevill-Manning and Witten, 1997), online and in linear time.

A repeat can only appear at the end of the input, so the start rule works like a parser's stack:
while its last symbol and the incoming one form a digram seen before, the two reduce to a rule.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from .buffers cimport NONE, Vector, push, tick
from .digrams cimport (
    BUCKET,
    MAX_LOAD,
    Table,
    after,
    entry_at,
    home_of,
    insert,
    may_hold,
    n_passed,
    remove,
    slots_like,
    tag_of,
)

from .bodies import Bodies

# A node's symbol is a token's code (0 or more), a rule (~ its guard node), or one of these.
cdef enum:
    GUARD = 0x7FFFFFFF      # closes the ring of a rule's body
    SEPARATOR = 0x7FFFFFFE  # ends a sequence; it and GUARD are part of no digram
    NOTHING = 0x7FFFFFFD    # no symbol at all; never in a node

cdef enum:
    START = 0  # the node that closes the ring of all sequences
    # The most that one token can add.
    NODES_PER_TOKEN = 3
    ENTRIES_PER_TOKEN = 4
    BLOCK = 4096  # tokens between two checks for room

cdef struct Node:
    int32_t symbol
    int32_t prev
    int32_t next
    # The tag of the digram that starts here if the index points here, else 0.
    # In a guard, the number of nodes that name its rule.
    uint32_t tag

# Most repeats are the whole body of a rule. A shortcut remembers one, so that reducing it again
# takes one read and visits no node. It is made once the rule has a third use and `left` a use
# outside the rule. Neither can then be left with one use, so the body stays and it holds for good.
cdef struct Shortcut:
    int32_t left
    int32_t right
    int32_t rule  # 0 where there is none

cdef struct State:
    Node* nodes
    int32_t n_nodes  # ever handed out
    int32_t free     # released nodes, chained by `next`
    Table index
    Shortcut* shortcuts  # the latest for each bucket of the index


cdef inline void link(State* s, int32_t left, int32_t right) noexcept nogil:
    s.nodes[left].next = right
    s.nodes[right].prev = left


cdef inline int32_t new_node(State* s, int32_t symbol) noexcept nogil:
    cdef int32_t node = s.free
    if node == NONE:
        node = s.n_nodes
        s.n_nodes += 1
    else:
        s.free = s.nodes[node].next
    s.nodes[node].symbol = symbol
    s.nodes[node].tag = 0
    if symbol < 0:
        s.nodes[~symbol].tag += 1
    return node


cdef inline void release(State* s, int32_t node) noexcept nogil:
    if s.nodes[node].symbol < 0:
        s.nodes[~s.nodes[node].symbol].tag -= 1
    s.nodes[node].symbol = 0
    s.nodes[node].next = s.free
    s.free = node


cdef inline int32_t next_symbol(State* s, int32_t node) noexcept nogil:
    return s.nodes[s.nodes[node].next].symbol


cdef inline int32_t* find(State* s, int32_t left, int32_t right, uint32_t tag) noexcept nogil:
    """The digram's entry, or NULL."""
    cdef uint32_t home = home_of(&s.index, tag), bucket = home
    cdef uint64_t slots
    cdef int32_t* entry
    while True:
        slots = slots_like(&s.index, bucket, tag)
        while slots:
            entry = entry_at(&s.index, bucket, slots)
            if s.nodes[entry[0]].symbol == left and next_symbol(s, entry[0]) == right:
                return entry
            slots &= slots - 1
        if not n_passed(&s.index, bucket) or after(&s.index, bucket) == home:
            return NULL
        bucket = after(&s.index, bucket)


cdef inline Shortcut* shortcut_at(State* s, uint32_t tag) noexcept nogil:
    return &s.shortcuts[home_of(&s.index, tag)]


cdef inline bint reduces(const Shortcut* shortcut, int32_t left, int32_t right) noexcept nogil:
    return shortcut.left == left and shortcut.right == right and shortcut.rule


cdef inline void index(State* s, int32_t node) noexcept nogil:
    """Make this node the one occurrence of its digram that the index knows."""
    cdef int32_t left = s.nodes[node].symbol, right = next_symbol(s, node)
    if left >= SEPARATOR or right >= SEPARATOR:
        return
    cdef uint32_t tag = tag_of(left, right)
    cdef int32_t* entry = find(s, left, right, tag)
    if entry:
        s.nodes[entry[0]].tag = 0
        entry[0] = node
    else:
        insert(&s.index, tag, node)
    s.nodes[node].tag = tag


cdef inline void index_new(State* s, int32_t node, int32_t left, int32_t right) noexcept nogil:
    """The same, for a digram that the index cannot have."""
    if left < SEPARATOR and right < SEPARATOR:
        s.nodes[node].tag = tag_of(left, right)
        insert(&s.index, s.nodes[node].tag, node)


cdef inline void unindex(State* s, int32_t node) noexcept nogil:
    if s.nodes[node].symbol != GUARD and s.nodes[node].tag:
        remove(&s.index, s.nodes[node].tag, node)
        s.nodes[node].tag = 0


cdef inline void index_pair_ending_at(State* s, int32_t node) noexcept nogil:
    """In `x x x` only one of the two digrams is indexed. Keep one when the run is cut short.

    The classic algorithm also does this when `x x` merely stands before a digram, or the symbol
    after it, that holds `x`. That decides which pair of a run a later rule takes, so it is kept.
    """
    if s.nodes[s.nodes[node].prev].symbol == s.nodes[node].symbol:
        index(s, s.nodes[node].prev)


cdef inline void drop_last(State* s, int32_t incoming) noexcept nogil:
    cdef int32_t last = s.nodes[START].prev
    cdef int32_t before = s.nodes[last].prev
    unindex(s, before)
    if s.nodes[before].symbol == s.nodes[last].symbol or s.nodes[before].symbol == incoming:
        index_pair_ending_at(s, before)
    link(s, before, START)
    release(s, last)


cdef inline int32_t append(State* s, int32_t symbol) noexcept nogil:
    """Add a node to the last sequence, and return the one before it."""
    cdef int32_t last = s.nodes[START].prev
    cdef int32_t node = new_node(s, symbol)
    link(s, last, node)
    link(s, node, START)
    return last


cdef inline void dissolve_first(State* s, int32_t guard) noexcept nogil:
    """Replace the first symbol of a two-symbol rule, a rule now used only there, by its body."""
    cdef int32_t first = s.nodes[guard].next
    cdef int32_t inner = ~s.nodes[first].symbol
    cdef int32_t seam = s.nodes[inner].prev
    unindex(s, first)
    link(s, seam, s.nodes[first].next)
    link(s, guard, s.nodes[inner].next)
    release(s, first)
    release(s, inner)
    index(s, seam)


cdef inline bint is_used_once(State* s, int32_t symbol) noexcept nogil:
    return symbol < 0 and s.nodes[~symbol].tag == 1


cdef void make_rule(State* s, int32_t first) noexcept nogil:
    """Put a rule in place of the digram at `first`, and at the end of the last sequence."""
    cdef int32_t second = s.nodes[first].next
    cdef int32_t before = s.nodes[first].prev, behind = s.nodes[second].next
    cdef int32_t left = s.nodes[first].symbol, right = s.nodes[second].symbol
    cdef int32_t preceding = s.nodes[before].symbol, following = s.nodes[behind].symbol
    cdef bint extends = is_used_once(s, left)
    cdef int32_t guard, use, seam, last

    unindex(s, first if extends else before)
    unindex(s, second)
    if right == following and following == next_symbol(s, behind):
        index(s, behind)
    if preceding == left or preceding == right or preceding == following:
        index_pair_ending_at(s, before)

    if extends:
        # A new rule would swallow `left` at once, so lengthen `left` instead.
        guard, use = ~left, first
        seam = s.nodes[guard].prev
        link(s, seam, second)
        link(s, second, guard)
        link(s, use, behind)
        index(s, seam)
    else:
        # The two nodes move into the body, and their index entry goes with them.
        guard = new_node(s, GUARD)
        use = new_node(s, ~guard)
        link(s, guard, first)
        link(s, second, guard)
        link(s, before, use)
        link(s, use, behind)
        index_new(s, before, preceding, ~guard)
    index_new(s, use, ~guard, following)
    last = append(s, ~guard)
    if s.nodes[last].symbol == preceding:
        index(s, last)
    else:
        index_new(s, last, s.nodes[last].symbol, ~guard)


cdef inline int32_t reduce(State* s, int32_t symbol) noexcept nogil:
    """Take in a symbol. Return what it becomes if that is still to `settle`, else NOTHING."""
    cdef int32_t last, left, match, guard
    cdef uint32_t tag
    cdef Shortcut* shortcut
    cdef int32_t* entry
    # Both invariants hold for what is linked; only `last` with `symbol` may be a repeat.
    while True:
        last = s.nodes[START].prev
        left = s.nodes[last].symbol
        if left == SEPARATOR:
            return symbol
        tag = tag_of(left, symbol)
        if not may_hold(&s.index, tag):
            return symbol
        shortcut = shortcut_at(s, tag)
        if reduces(shortcut, left, symbol):
            guard = ~shortcut.rule
            drop_last(s, symbol)
        else:
            entry = find(s, left, symbol, tag)
            if not entry:
                return symbol
            match = entry[0]
            if s.nodes[match].next == last:  # the two overlap
                append(s, symbol)
                return NOTHING
            drop_last(s, symbol)
            guard = s.nodes[match].prev
            if guard != s.nodes[s.nodes[match].next].next or guard == START:
                # The rule is new, so no digram that holds it can be a repeat.
                make_rule(s, match)
                return NOTHING
            if is_used_once(s, left):
                dissolve_first(s, guard)
            else:
                shortcut[0] = Shortcut(left, symbol, ~guard)
        symbol = ~guard


cdef inline void settle(State* s, int32_t symbol) noexcept nogil:
    """Append a symbol that forms no repeat with the last one."""
    cdef int32_t last = append(s, symbol)
    index_new(s, last, s.nodes[last].symbol, symbol)


cdef void feed(State* s, const int32_t* codes, Py_ssize_t n_codes) noexcept nogil:
    """Take in tokens. Most only lengthen the newest symbol, so that is held back, with no node."""
    cdef int32_t held = NOTHING, symbol, last
    cdef Shortcut* shortcut
    cdef Py_ssize_t i
    for i in range(n_codes):
        symbol = codes[i]
        if held != NOTHING:
            shortcut = shortcut_at(s, tag_of(held, symbol))
            last = s.nodes[s.nodes[START].prev].symbol
            # A run needs the care that `drop_last` takes.
            if reduces(shortcut, held, symbol) and last != held and last != symbol:
                symbol = shortcut.rule
            else:
                settle(s, held)
        held = reduce(s, symbol)
    if held != NOTHING:
        settle(s, held)


@cython.final
cdef class Builder:
    """A grammar under construction. The caller keeps a second thread out."""

    cdef State state
    cdef object node_memory
    cdef Py_ssize_t node_capacity
    cdef uint64_t[::1] index_memory
    cdef readonly Py_ssize_t n_terminals
    cdef readonly Py_ssize_t n_fed  # tokens and sequence ends

    def __cinit__(self):
        self.state.free = NONE
        self.node_memory = np.empty(0, np.uint64)
        self._grow_nodes(512)
        self._grow_index(7)
        link(&self.state, new_node(&self.state, SEPARATOR), START)

    def extend(self, const int32_t[::1] codes):
        """Add tokens to the last sequence. If interrupted, it keeps those that it has read."""
        cdef Py_ssize_t work = 0
        with nogil:
            self._feed(codes, 0, codes.shape[0], &work)

    def end_sequence(self):
        self._close()

    def add_sequences(self, sequences):
        """`extend` and `end_sequence` for each sequence of a grammar without rules."""
        cdef const int32_t[::1] codes = sequences.symbols, offsets = sequences.offsets
        cdef Py_ssize_t sequence, work = 0
        with nogil:
            for sequence in range(offsets.shape[0] - 1):
                self._feed(codes, offsets[sequence], offsets[sequence + 1], &work)
                self._close()
                tick(&work, 1)

    def bodies(self, bint with_open_sequence):
        """The grammar so far, its rules in no particular order."""
        cdef State* s = &self.state
        cdef int32_t[::1] names = np.empty(s.n_nodes, np.int32)
        cdef Vector guards = Vector(), offsets = Vector(), symbols = Vector(s.n_nodes)
        cdef int32_t node
        cdef Py_ssize_t rule, work = 0
        with nogil:
            for node in range(s.n_nodes):
                if s.nodes[node].symbol == GUARD:
                    names[node] = self.n_terminals + guards.size
                    push(guards, node)
                tick(&work, 1)
            push(offsets, 0)
            for rule in range(guards.size):
                self._write_body(guards.items[rule], &names[0], symbols, &work)
                push(offsets, symbols.size)
            node = START
            while True:
                node = self._write_body(node, &names[0], symbols, &work)
                if node != START or with_open_sequence:
                    push(offsets, symbols.size)
                if node == START:
                    break
        written = symbols.array[:symbols.size]  # a copy would raise the peak of memory
        return Bodies(self.n_terminals, guards.size, written, offsets.to_array())

    cdef int _feed(
        self, const int32_t[::1] codes, Py_ssize_t start, Py_ssize_t end, Py_ssize_t* work
    ) except -1 nogil:
        cdef Py_ssize_t stop, i
        cdef int32_t highest = self.n_terminals - 1
        while start < end:
            stop = min(start + BLOCK, end)
            self._make_room(stop - start)
            for i in range(start, stop):
                highest = max(highest, codes[i])
            feed(&self.state, &codes[start], stop - start)
            self.n_terminals = highest + 1
            self.n_fed += stop - start
            tick(work, stop - start)
            start = stop
        return 0

    cdef int _close(self) except -1 nogil:
        self._make_room(1)
        append(&self.state, SEPARATOR)
        self.n_fed += 1
        return 0

    cdef int32_t _write_body(
        self, int32_t node, const int32_t* names, Vector symbols, Py_ssize_t* work
    ) except -1 nogil:
        """Write the symbols after `node` up to the next boundary, and return that."""
        cdef int32_t symbol
        while True:
            node = self.state.nodes[node].next
            symbol = self.state.nodes[node].symbol
            if symbol >= SEPARATOR:
                return node
            push(symbols, symbol if symbol >= 0 else names[~symbol])
            tick(work, 1)

    cdef int _make_room(self, Py_ssize_t n_tokens) except -1 nogil:
        cdef Py_ssize_t n_nodes = self.state.n_nodes + NODES_PER_TOKEN * n_tokens
        cdef Py_ssize_t n_entries = self.state.index.size + ENTRIES_PER_TOKEN * n_tokens
        cdef int bits = 32 - self.state.index.shift
        if n_nodes > self.node_capacity:
            self._grow_nodes(n_nodes + n_nodes // 4)
        if n_entries > <Py_ssize_t>MAX_LOAD << bits:
            while n_entries > <Py_ssize_t>MAX_LOAD << bits:
                bits += 1
            self._grow_index(bits)
        return 0

    cdef int _grow_nodes(self, Py_ssize_t capacity) except -1 with gil:
        # In place, since the old and the new array together would be the peak of memory.
        self.node_memory.resize(2 * capacity, refcheck=False)
        cdef uint64_t[::1] memory = self.node_memory
        self.state.nodes = <Node*>&memory[0]
        self.node_capacity = capacity
        return 0

    cdef int _grow_index(self, int bits) except -1 with gil:
        cdef Py_ssize_t n_buckets = 1LL << bits, node, work = 0
        cdef Py_ssize_t width = sizeof(uint64_t) + BUCKET * sizeof(int32_t) + sizeof(Shortcut)
        # One array for the three parts, since a call on a short input pays for each.
        cdef uint64_t[::1] memory = np.zeros(n_buckets * width // sizeof(uint64_t), np.uint64)
        cdef Table larger = Table(
            &memory[0], <int32_t*>&memory[n_buckets], n_buckets - 1, 32 - bits, 0
        )
        cdef Node* nodes = self.state.nodes
        with nogil:
            for node in range(self.state.n_nodes):
                if nodes[node].tag and nodes[node].symbol != GUARD:
                    insert(&larger, nodes[node].tag, node)
                tick(&work, 1)
        self.index_memory = memory
        self.state.index = larger
        self.state.shortcuts = <Shortcut*>(larger.entries + n_buckets * BUCKET)
        return 0
