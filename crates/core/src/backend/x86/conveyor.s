// Flex's inner loop over Simpira, in 16 registers of one or two lanes. `conveyor.rs` names the
// operands, and `../conveyor.rs` says what is computed.
//
// A group takes 16 steps: 15 rounds, and an exchange in which its blocks leave and those of the next
// row enter. The four groups run four steps apart, so three keep the AES units busy while one is
// exchanged. The only branch counts rows, and no address depends on the data.

// Round r. Its two sources are a and c.
.macro round r, a, b, c, d
    vaesenc {t}, \a, [{constants} + 64*(\r)]
    vaesenc \b, {t}, \b
    vaesenc {t}, \c, [{constants} + 64*(\r) + 32]
    vaesenc \d, {t}, \d
.endm

// The same with d in memory. It ends in a's register, and a in memory as the next round's d.
.macro round_in_three r, a, b, c
    vmovdqa [{spill} + {V}*((\r)&3)], \a
    vaesenc \a, \a, [{constants} + 64*(\r)]
    vaesenc \b, \a, \b
    vaesenc \a, \c, [{constants} + 64*(\r) + 32]
    vaesenc \a, \a, [{spill} + {V}*((\r+3)&3)]
.endm

// The roles move on by one register in each round. n counts the moves still to make.
.macro rotated n, r, a, b, c, d
    .if \n
        rotated (\n-1), \r, \b, \c, \d, \a
    .else
        round \r, \a, \b, \c, \d
    .endif
.endm

.macro rotated_in_three n, r, a, b, c
    .if \n
        rotated_in_three (\n-1), \r, \b, \c, \a
    .else
        round_in_three \r, \a, \b, \c
    .endif
.endm

// Adds t to the sum of word w.
.macro accumulate w
    vpxor {t}, {t}, [{state} + {SUMS} + {V}*\w]
    vmovdqa [{state} + {SUMS} + {V}*\w], {t}
.endm

// A 16-byte word in every lane.
.macro broadcast x, address
    .if {V} == 32
        vbroadcasti128 \x, [\address]
    .else
        vmovdqu \x, [\address]
    .endif
.endm

// Reads word w of each block of group g into x.
//
// Moves between lanes would take the AES units' turns, so there are none here.
.macro load_word g, w, x
    broadcast \x, {input}+4*{V}*(\g+1)-64+16*\w
    .if {V} == 32
        vpblendd \x, \x, [{input} + 4*{V}*\g + 16*\w], 0x0f
    .endif
.endm

// Writes t to word w of each block of group g.
//
// To spare a move, the second lane is stored together with the first. That spoils the word before
// it, so words go from last to first, and only word 0 makes the move.
.macro store_word g, w
    .if {V} == 32 && \w > 0
        vmovdqu [{output} + 4*{V}*\g + 16*\w + 48], {t}
    .elseif {V} == 32
        vextracti128 [{output} + 4*{V}*\g + 64], {t}, 1
    .endif
    vmovdqu [{output} + 4*{V}*\g + 16*\w], {t:x}
.endm

// Word w of group g leaves from x, which takes its mask.
.macro leave_word enters, g, w, x
    vmovdqa {t}, \x
    vmovdqa \x, [{state} + {MASKS} + {V}*(4*\g+\w)]
    .if {WORK} != {SUM} || \w < 2
        vpxor {t}, {t}, \x
    .endif
    .if {WORK} != {SUM}
        store_word \g, \w
    .endif
    .if {WORK} != {ENCRYPT} && \w < 2
        .if !\enters
            vpand {t}, {t}, [{state} + {LIVE} + {V}*\g]
        .endif
        accumulate \w
    .endif
.endm

// Moves the mask in x on by a row. The last group also brings in the next step.
.macro advance g, w, x
    .if \g < 3 || {V} == 32
        vpxor \x, \x, [{state} + {STEP} + {V}*\w]
    .endif
    .if \g == 3
        broadcast {t}, {next}+16*\w
        vpxor {t}, {t}, [{state} + {SHARED} + {V}*\w]
        vmovdqa [{state} + {STEP} + {V}*\w], {t}
        .if {V} == 32
            vpxor {t}, {t}, [{state} + {MASKS} + {V}*(4*\g+\w)]
            vpblendd \x, \x, {t}, 0xf0
        .else
            vpxor \x, \x, {t}
        .endif
    .endif
    vmovdqa [{state} + {MASKS} + {V}*(4*\g+\w)], \x
.endm

// Word w of group g enters x, which holds its mask.
.macro enter_word g, w, x
    load_word \g, \w, {t}
    vpxor \x, \x, {t}
    .if {WORK} == {ENCRYPT} && \w < 2
        accumulate \w
    .endif
.endm

// For a keystream: XORs x into the data. Here the word before is still to be read.
.macro leave_keystream g, w, x
    vpxor \x, \x, [{state} + {MASK} + {V}*\w]
    vmovdqu {t:x}, [{output} + 4*{V}*\g + 16*\w]
    vpxor {t}, {t}, \x
    vmovdqu [{output} + 4*{V}*\g + 16*\w], {t:x}
    .if {V} == 32
        vbroadcasti128 {t}, [{output} + 4*{V}*\g + 16*\w + 64]
        vpxor {t}, {t}, \x
        vextracti128 [{output} + 4*{V}*\g + 16*\w + 64], {t}, 1
    .endif
.endm

.macro enter_keystream w, x
    vmovdqa \x, [{state} + {INPUT} + {V}*\w]
    .if \w == 2
        vmovdqa {t}, [{state} + {COUNTER}]
        vpxor \x, \x, {t}
        vpaddq {t}, {t}, [{state} + {INCREMENT}]
        vmovdqa [{state} + {COUNTER}], {t}
    .endif
.endm

// Nothing leaves before the first row, and nothing enters after the last.
.macro exchange_word leaves, enters, g, w, x
    .if {WORK} == {PERMUTE}
        .if \leaves
            vmovdqa {t}, \x
            store_word \g, \w
        .endif
        .if \enters
            load_word \g, \w, \x
        .endif
    .elseif {WORK} == {KEYSTREAM}
        .if \leaves
            leave_keystream \g, \w, \x
        .endif
        .if \enters
            enter_keystream \w, \x
        .endif
    .elseif \leaves
        leave_word \enters, \g, \w, \x
        .if \enters
            advance \g, \w, \x
            enter_word \g, \w, \x
        .endif
    .else
        vmovdqa \x, [{state} + {MASKS} + {V}*(4*\g+\w)]
        enter_word \g, \w, \x
    .endif
.endm

// Step s of a group with four registers.
.macro step s, leaves, enters, g, x0, x1, x2, x3
    .if \s < 15
        rotated (\s&3), \s, \x0, \x1, \x2, \x3
    .else
        exchange_word \leaves, \enters, \g, 3, \x3
        exchange_word \leaves, \enters, \g, 2, \x2
        exchange_word \leaves, \enters, \g, 1, \x1
        exchange_word \leaves, \enters, \g, 0, \x0
    .endif
.endm

// Step s of group 0, which has three. It starts with words 0, 1 and 2 in them, and ends with 3, 0, 1.
.macro step_in_three s, leaves, enters, a, b, c
    .if \s < 15
        rotated_in_three (\s%3), \s, \a, \b, \c
    .else
        exchange_word \leaves, \enters, 0, 3, \a
        vmovdqa [{spill} + {V}*3], \a
        vmovdqa \a, \b
        vmovdqa \b, \c
        vmovdqa \c, [{spill} + {V}*2]
        exchange_word \leaves, \enters, 0, 2, \c
        exchange_word \leaves, \enters, 0, 1, \b
        exchange_word \leaves, \enters, 0, 0, \a
    .endif
.endm

// 16 steps of each group, with the exchange of group g at time 4g. Before it, a group has blocks only
// if they are to leave; after it, only if some have entered.
.macro row leaves, enters
    .irp time, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        .irp g, 3, 2, 1, 0
            .if (\time <= 4*\g && \leaves) || (\time >= 4*\g && \enters)
                .if \g == 0
                    step_in_three ((\time+15)&15), \leaves, \enters, {a0}, {a1}, {a2}
                .elseif \g == 1
                    step ((\time+11)&15), \leaves, \enters, 1, {b0}, {b1}, {b2}, {b3}
                .elseif \g == 2
                    step ((\time+7)&15), \leaves, \enters, 2, {c0}, {c1}, {c2}, {c3}
                .else
                    step ((\time+3)&15), \leaves, \enters, 3, {d0}, {d1}, {d2}, {d3}
                .endif
            .endif
        .endr
    .endr
.endm

    // The first row enters.
    test {rows}, {rows}
    cmovz {input}, {last}
    row 0, 1
    jmp 3f

    // Each further row takes the place of the one before.
2:
    add {input}, 16*{V}
    dec {rows}
    cmovz {input}, {last}
    inc {row}
    lea {next}, [{row} + 1]
    or {next}, {last_step}
    // A CPU without BMI1 runs this as `bsf`, which agrees since the operand is not zero.
    tzcnt {next}, {next}
    shl {next}, 6
    add {next}, {steps}
    row 1, 1
3:
    mov {output}, {input}
    test {rows}, {rows}
    jnz 2b

    // The last row leaves.
    row 1, 0

// Macros outlive the block that defines them, and this text is assembled once for each kind of work.
.irp name, round, round_in_three, rotated, rotated_in_three, accumulate, broadcast, leave_word
    .purgem \name
.endr
.irp name, load_word, store_word, advance, enter_word, leave_keystream, enter_keystream
    .purgem \name
.endr
.irp name, exchange_word, step, step_in_three, row
    .purgem \name
.endr
