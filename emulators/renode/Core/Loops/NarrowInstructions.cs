using System.Buffers.Binary;
using System.Numerics;

namespace Testbed.Core.Loops;

/// <summary>Thumb's 16-bit instructions (ARMv7-M Architecture Reference Manual, A5.2).</summary>
public static class NarrowInstructions
{
    private const uint Sp = CoreState.Sp, Nowhere = ModelCore.Nowhere;

    public static void Run(ModelCore core, uint code)
    {
        var (low, middle, high) = (code & 7, code >> 3 & 7, code >> 8 & 7);
        var (five, eight, loads) = (code >> 6 & 31, code & 0xFF, (code & 0x800) != 0);
        var setsFlags = !core.IsInItBlock;
        switch (code >> 11)
        {
            case <= 2:
                core.Move(low, core.ShiftByImmediate(core[middle], code >> 11, five), setsFlags);
                break;
            case 3:
                var operand = (code & 0x400) != 0 ? five & 7 : core[five & 7];
                core.Compute(AddOrSubtract(code & 0x200), low, core[middle], operand, 0, setsFlags);
                break;
            case 4:
                core.Move(high, (eight, core.Carry), setsFlags);
                break;
            case 5:
                core.Compute(Operation.Subtract, Nowhere, core[high], eight, 0, true);
                break;
            case 6 or 7:
                core.Compute(AddOrSubtract(code & 0x800), high, core[high], eight, 0, setsFlags);
                break;
            case 8 when (code & 0x400) == 0:
                ProcessData(core, five & 15, low, core[middle]);
                break;
            case 8:
                UseAnyRegister(core, code);
                break;
            case 9:
                core[high] = core.Load(core.AlignedPc + 4 * eight, 4);
                break;
            case 10 or 11:
                var kind = code >> 9 & 7;
                var bytes = kind switch { 0 or 4 => 4u, 1 or 5 or 7 => 2u, _ => 1u };
                core.Transfer(kind >= 3, low, core[middle] + core[five & 7], bytes, isSigned: kind % 4 == 3);
                break;
            case >= 12 and <= 17:
                var size = (code >> 12) switch { 6 => 4u, 7 => 1u, _ => 2u };
                core.Transfer(loads, low, core[middle] + size * five, size);
                break;
            case 18 or 19:
                core.Transfer(loads, high, core[Sp] + 4 * eight, 4);
                break;
            case 20 or 21:
                core[high] = (loads ? core[Sp] : core.AlignedPc) + 4 * eight;
                break;
            case 22 or 23:
                RunMiscellaneous(core, code);
                break;
            case 24 or 25:
                core.TransferMany(loads, eight, high, goesDown: false, writesBack: true);
                break;
            case 26 or 27:
                core.Require((code >> 8 & 15) < 14); // UDF and SVC
                if (core.Holds(code >> 8 & 15))
                {
                    core.Branch(2 * (sbyte)eight);
                }
                break;
            default:
                core.Require((code & 0x7FF) != 0x7FE); // tlib stops at a branch to itself
                core.Branch((int)code << 21 >> 20);
                break;
        }
    }

    /// <summary>REV, REV16, RBIT and REVSH, by their numbers.</summary>
    public static Value Reverse(Value value, uint kind) => kind switch
    {
        0 => value.Through(BinaryPrimitives.ReverseEndianness),
        1 => value.Through(word => BitOperations.RotateRight(BinaryPrimitives.ReverseEndianness(word), 16)),
        2 => value.Through(ReverseBits),
        _ => value.Through(word => (uint)BinaryPrimitives.ReverseEndianness((short)word)),
    };

    private static uint ReverseBits(uint word)
    {
        var reversed = 0u;
        for (var bit = 0; bit < 32; bit++)
        {
            reversed = reversed << 1 | word >> bit & 1;
        }
        return reversed;
    }

    private static Operation AddOrSubtract(uint bit) => bit == 0 ? Operation.Add : Operation.Subtract;

    // A5.2.2
    private static void ProcessData(ModelCore core, uint opcode, uint register, Value operand)
    {
        var (own, setsFlags) = (core[register], !core.IsInItBlock);
        switch (opcode)
        {
            case 2 or 3 or 4 or 7:
                var kind = opcode == 7 ? ModelCore.Around : opcode - 2;
                core.Move(register, core.ShiftByRegister(own, kind, operand), setsFlags);
                break;
            case 9:
                core.Compute(Operation.Subtract, register, 0, operand, 0, setsFlags);
                break;
            case 13 or 15:
                core.Move(register, (opcode == 13 ? own * operand : ~operand, core.Carry), setsFlags);
                break;
            default:
                var operation = opcode switch
                {
                    0 or 8 => Operation.And,
                    1 => Operation.ExclusiveOr,
                    5 => Operation.AddWithCarry,
                    6 => Operation.SubtractWithCarry,
                    10 => Operation.Subtract,
                    11 => Operation.Add,
                    12 => Operation.Or,
                    _ => Operation.BitClear,
                };
                var compares = opcode is 8 or 10 or 11;
                var destination = compares ? Nowhere : register;
                core.Compute(operation, destination, own, operand, core.Carry, setsFlags || compares);
                break;
        }
    }

    // A5.2.3
    private static void UseAnyRegister(ModelCore core, uint code)
    {
        var (register, operand) = (code >> 4 & 8 | code & 7, core[code >> 3 & 15]);
        switch (code >> 8 & 3)
        {
            case 1:
                core.Compute(Operation.Subtract, Nowhere, core[register], operand, 0, true);
                break;
            case 3:
                core.Require(register % 8 == 0);
                if (register == 8)
                {
                    core.Link();
                }
                core.Jump(operand);
                break;
            case var opcode:
                var result = opcode == 0 ? core[register] + operand : operand;
                core.Set(register, register == CoreState.Pc ? result | 1 : result);
                break;
        }
    }

    // A5.2.5
    private static void RunMiscellaneous(ModelCore core, uint code)
    {
        var (low, operand, kind) = (code & 7, core[code >> 3 & 7], code >> 6 & 3);
        switch (code >> 8 & 15)
        {
            case 0:
                core[Sp] = kind < 2 ? core[Sp] + 4 * (code & 0x7F) : core[Sp] - 4 * (code & 0x7F);
                break;
            case 1 or 3 or 9 or 11:
                if (core.Fixed(core[low].IsZero) != (code >> 11 & 1))
                {
                    core.Branch((int)(code >> 3 & 0x40 | code >> 2 & 0x3E));
                }
                break;
            case 2:
                var bits = kind % 2 == 0 ? 16 : 8;
                core[low] = kind < 2 ? operand.SignedField(0, bits) : operand.Field(0, bits);
                break;
            case 4 or 5:
                var pushed = code & 0xFF | (code & 0x100) << 6;
                core.TransferMany(false, pushed, Sp, goesDown: true, writesBack: true);
                break;
            case 6 when (code & 0xEF) == 0x62: // CPSIE i and CPSID i
                core.WriteSpecial(16, code >> 4 & 1);
                break;
            case 10 when kind != 2:
                core[low] = Reverse(operand, kind);
                break;
            case 12 or 13:
                var popped = code & 0xFF | (code & 0x100) << 7;
                core.TransferMany(true, popped, Sp, goesDown: false, writesBack: true);
                break;
            case 15 when code % 16 == 0:
                core.Hint(code >> 4 & 15);
                break;
            case 15:
                core[CoreState.ItState] = code & 0xFF;
                break;
            default:
                core.GiveUp();
                break;
        }
    }
}
