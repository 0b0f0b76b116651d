"""Writes a long function of random Thumb-2 code, whose result depends on all that it computes.

It works in r0 to r7, on 256 bytes at r8. r9 gathers the results, r10 points to constants, r11 counts rounds.
"""

import random

EDGES = (0, 1, 2, 31, 32, 33, 0xFF, 0x8000, 0x7FFFFFFF, 0x80000000, 0x80000001, 0xFFFFFFFE, 0xFFFFFFFF)
CONDITIONS = ("eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le")

# Each field is filled at random. {c} is the condition in an IT block, and {s} may set the flags.
COMPUTING = (
    *(f"{name}{{s}}{{c}} {{d}}, {{a}}, {{b}}" for name in ("add", "sub", "adc", "sbc", "rsb", "and", "orr")),
    *(f"{name}{{s}}{{c}} {{d}}, {{d}}, {{a}}" for name in ("eor", "bic", "lsl", "lsr", "asr", "ror", "adc")),
    *(f"{name}{{s}}{{c}} {{d}}, {{a}}, #{{number}}" for name in ("add", "sub", "adc", "sbc", "rsb", "and")),
    *(f"{name}{{s}}{{c}} {{d}}, {{a}}, {{b}}, {{shift}}" for name in ("add", "sub", "eor", "orn")),
    *(f"{name}{{c}} {{a}}, {{b}}" for name in ("cmp", "cmp", "cmp", "cmn", "tst", "teq")),
    *(f"{name}{{c}} {{a}}, #{{number}}" for name in ("cmp", "cmp", "cmp", "cmn", "tst")),
    *(f"{name}{{c}} {{d}}, {{a}}" for name in ("sxtb", "uxth", "rev", "rev16", "revsh", "clz", "rbit")),
    *(f"{name}{{c}} {{d}}, {{a}}, {{b}}" for name in ("mul", "udiv", "sdiv", "qadd", "uadd8", "smulbb")),
    *(f"{name}{{c}} {{pair}}, {{a}}, {{b}}" for name in ("umull", "smull", "umlal", "smlal", "umaal")),
    *(f"{name}{{c}} {{d}}, {{a}}, #{{bit}}, #8" for name in ("ubfx", "sbfx", "bfi")),
    *(f"{name}{{c}} {{d}}, {{a}}, {{b}}" for name in ("sel", "usub8", "sadd16", "qsub", "smmul", "uxtab")),
    *(f"{name}{{c}} {{d}}, {{a}}, {{b}}, {{d}}" for name in ("mla", "smlad", "smlabt", "usada8")),
    *(f"{name}{{s}}{{c}} {{d}}, {{a}}, #32" for name in ("lsr", "asr")),
    "movt{c} {d}, #{byte}",
    "ssat{c} {d}, #9, {a}",
    "mov{s}{c} {d}, #{number}",
    "mov{s}{c} {d}, {a}, {shift}",
    "mvn{s}{c} {d}, {a}",
    "rrx{s}{c} {d}, {a}",
    "mls{c} {d}, {a}, {b}, {d}",
    "usat{c} {d}, #{bit}, {a}",
)
ACCESSING = (
    *(f"{name}{{c}} {{d}}, [r8, #{{byte}}]" for name in ("ldr", "ldrb", "ldrsb", "ldrh", "ldrsh")),
    *(f"{name}{{c}} {{a}}, [r8, #{{byte}}]" for name in ("str", "strb", "strh")),
    *(f"{name}{{c}} {{d}}, [r10, #{{edge}}]" for name in ("ldr", "ldr", "ldrsb", "ldrsh")),
    "ldrd{c} {pair}, [r8, #{word}]",
    "strd{c} {pair}, [r8, #{word}]",
    "ldm{c} r8, {{{some}}}",
    "ldm{c} r10, {{{some}}}",
    "stm{c} r8, {{{some}}}",
)
# {plain} is some instructions of the kinds above.
COMPOUND = (
    "{plain}\nb{condition} 1f\n{plain}\n1:",
    "{plain}\nb{condition}.w 1f\n{plain}\n1:",
    "{plain}\nb 2f\n2: b{condition} 1f\n{plain}\n1:",
    "{plain}\nit {condition}\nb{condition} 1f\nadd r9, #1\n1:",
    "cbz {a}, 1f\nadd r9, #1\n1: cbnz {b}, 1f\nadd r9, #2\n1:",
    "{plain}\nit {condition}\nbl{condition} 2f\nb 1f\n2: {plain}\nit {other}\nbx{other} lr\n"
    "{plain}\nbx lr\n1:",
    "bl 2f\nb 1f\n2: push {{{some}, lr}}\n{plain}\nit {other}\npop{other} {{{some}, pc}}\n"
    "add r9, #1\npop {{{some}, pc}}\n1:",
    "adr.w r12, 2f\norr r12, #1\nblx r12\nb 1f\n2: {plain}\nbx lr\n1:",
    "and r12, {a}, #1\ntbb [pc, r12]\n2: .byte (3f - 2b) / 2, (1f - 2b) / 2\n3: add r9, #1\n1:",
    "mov r11, #3\n1: {plain}\nsubs r11, #1\nbne 1b",
    "ldr {d}, 2f\nb 1f\n.balign 4\n2: .word {constant}\n1: {plain}",
    "and r12, {a}, #0x7F\nldr {d}, [r8, r12]\nstr {b}, [r8, #4]!\nldrb {a}, [r8], #-4",
    "2: ldrex r12, [r8]\nadd r12, {a}\nstrex r11, r12, [r8]\ncmp r11, #0\nbne 2b\n"
    "strex r11, {b}, [r8]\nadd r9, r11",
    "2: ldrexb r12, [r8]\nstrexb r11, {a}, [r8]\ncmp r11, #0\nbne 2b\n"
    "ldrexh r12, [r8]\nclrex\nstrexh r11, {b}, [r8]\nadd r9, r11",
    "and r12, {a}, #1\nadr.w r11, 2f + 1\ntbh [r11, r12, lsl #1]\n3: add r9, #1\nb 1f\n"
    "2: .byte 0, 0, 0, (1f - 3b) / 2, 0, 0\n1:",
    "stmia r8!, {{{some}}}\nldmdb r8!, {{{some}}}",
    "vldm r8, {{s0-s31}}\nadd r12, r8, #{word} / 8 * 4\nit {condition}\nvstm{condition} r12, {{d0-d15}}",
    "{plain}\nmrs r12, apsr\nadd r9, r12",
    "msr apsr_g, {a}\n{plain}",
    "msr apsr_nzcvq, {a}\nb{condition} 1f\nadd r9, #1\n1: {plain}",
    "cpsid i\n{plain}\nmrs r12, primask\nadd r9, r12\ncpsie i",
    "vmov s0, s1, {a}, {b}\nvcvt.f32.s32 s0, s0\nvcvt.f32.s32 s1, s1\nvcmp.f32 s0, s1\n"
    "vmrs APSR_nzcv, fpscr\nit {condition}\nvadd{condition}.f32 s0, s0, s1\nvpush {{d0}}\npop {{r0, r1}}",
)


class RandomCode:
    def __init__(self, seed):
        self._random = random.Random(seed)

    def function(self, name, pieces):
        """It takes the address of the 256 bytes, and runs at any address that is a multiple of 4."""
        start = [".syntax unified", ".thumb", ".fpu fpv4-sp-d16", ".text", ".balign 4", f".global {name}"]
        start += [f".type {name}, %function", f"{name}: push {{r4-r11, lr}}", "mov r8, r0", "mov r9, #0"]
        start += ["adr r10, 2f", "b 1f", ".balign 4", f"2: .word {', '.join(map(str, EDGES))}"]
        start += ["1: ldm r10, {r0-r7}", "msr apsr_nzcvqg, r0"]
        body = [self._fill(self._random.choice(COMPOUND)) for _ in range(pieces)]
        end = ["mov r0, r9", "pop {r4-r11, pc}", ".balign 4", f".global {name}_end", f"{name}_end:"]
        return "\n".join([*start, *body, *end, f".size {name}, . - {name}", ""])

    def _plain(self):
        choose, lines = self._random.choice, []
        for _ in range(self._random.randint(1, 4)):
            first = self._random.randrange(len(CONDITIONS))
            pattern = choose(["", "", "", "t", "tt", "te", "tet", "teet"])
            lines += [f"i{pattern} {CONDITIONS[first]}"] if pattern else []
            for condition in [CONDITIONS[first ^ (letter == "e")] for letter in pattern] or [""]:
                lines.append(self._fill(choose(choose([COMPUTING, COMPUTING, ACCESSING])), condition))
        gathered = self._random.sample(range(8), 4)
        return "\n".join([*lines, *(f"add r9, r{number}, r9, ror #{number + 1}" for number in gathered)])

    def _fill(self, text, condition=""):
        choose, below = self._random.choice, self._random.randrange
        fields = {name: f"r{below(8)}" for name in "dab"} | {
            "c": condition,
            "s": choose(["", "s", "s"]),
            "condition": choose(CONDITIONS),
            "other": choose(CONDITIONS),
            "number": choose([0, 0, 1, 7, 0xFF, 0x3FC, 0x80000000, 0xFF000000]),
            "constant": choose(EDGES),
            "shift": f"{choose(['lsl', 'lsr', 'asr', 'ror'])} #{below(1, 32)}",
            "bit": below(24),
            "byte": below(252),
            "word": 4 * below(62),
            "edge": 4 * below(len(EDGES)),
            "pair": ", ".join(f"r{number}" for number in self._random.sample(range(8), 2)),
            "some": ", ".join(f"r{number}" for number in sorted(self._random.sample(range(8), below(2, 6)))),
        }
        while "{plain}" in text:
            text = text.replace("{plain}", self._plain().replace("{", "{{").replace("}", "}}"), 1)
        return text.format(**fields)
