using System.Numerics;

namespace Testbed.Core.Loops;

/// <summary>
/// Thumb's 32-bit instructions (ARMv7-M Architecture Reference Manual, A5.3), but those of the FPU, the DSP
/// extension and saturation.
/// </summary>
public static class WideInstructions
{
    private const uint None = 15;

    public static void Run(ModelCore core, uint first, uint second)
    {
        switch (first >> 8)
        {
            case 0xE8 or 0xE9 when (first & 0x40) == 0:
                core.Require((first >> 7 & 3) is 1 or 2);
                core.TransferMany(Has(first, 4), second, first & 15, Has(first, 8), Has(first, 5));
                break;
            case 0xE8 or 0xE9:
                TransferPairOrExclusively(core, first, second);
                break;
            case 0xEA or 0xEB:
                var shifted = core.ShiftByImmediate(core[second & 15], second >> 4 & 3, Five(second));
                ProcessData(core, first, second, shifted);
                break;
            case >= 0xF0 and <= 0xF7 when Has(second, 15):
                BranchOrControl(core, first, second);
                break;
            case >= 0xF0 and <= 0xF7 when Has(first, 9):
                UsePlainImmediate(core, first, second);
                break;
            case >= 0xF0 and <= 0xF7:
                ProcessData(core, first, second, Expand(Twelve(first, second), core.Carry));
                break;
            case 0xF8 or 0xF9:
                Transfer(core, first, second);
                break;
            case 0xFA when second >> 12 == 15:
                ProcessRegisters(core, first, second);
                break;
            case 0xFB:
                MultiplyOrDivide(core, first, second);
                break;
            default:
                core.GiveUp();
                break;
        }
    }

    private static bool Has(uint code, int bit) => (code >> bit & 1) != 0;
    private static uint Five(uint second) => second >> 10 & 0x1C | second >> 6 & 3;
    private static uint Twelve(uint first, uint second) =>
        (first & 0x400) << 1 | second >> 4 & 0x700 | second & 0xFF;

    // A5.3.2
    private static (Value Result, Value Carry) Expand(uint twelve, Value carry)
    {
        if (twelve < 0x400)
        {
            var pattern = (twelve >> 8) switch { 0 => 1u, 1 => 0x10001u, 2 => 0x1000100u, _ => 0x1010101u };
            return (pattern * (twelve & 0xFF), carry);
        }
        var rotated = BitOperations.RotateRight(twelve & 0x7F | 0x80, (int)twelve >> 7);
        return (rotated, rotated >> 31);
    }

    // A5.3.1 and A5.3.11
    private static void ProcessData(ModelCore core, uint first, uint second, (Value, Value) operand)
    {
        var own = (first & 15) == None ? 0 : core[first & 15];
        var (other, carry) = operand;
        core.Compute((Operation)(first >> 5 & 15), second >> 8 & 15, own, other, carry, Has(first, 4));
    }

    // A5.3.3
    private static void UsePlainImmediate(ModelCore core, uint first, uint second)
    {
        var (source, twelve) = (first & 15, Twelve(first, second));
        var (lowest, last) = ((int)Five(second), (int)second & 31);
        var own = source == None ? core.AlignedPc : core[source];
        ref var result = ref core[second >> 8 & 15];
        switch (first >> 4 & 31)
        {
            case 0:
                result = own + twelve;
                break;
            case 4:
                result = source << 12 | twelve;
                break;
            case 10:
                result = own - twelve;
                break;
            case 12:
                result = result & 0xFFFF | (source << 12 | twelve) << 16;
                break;
            case 20 when lowest + last < 32:
                result = own.SignedField(lowest, last + 1);
                break;
            case 22 when last >= lowest:
                var mask = uint.MaxValue >> 31 - last & uint.MaxValue << lowest;
                result = result & ~mask | (source == None ? 0 : own << lowest & mask);
                break;
            case 28 when lowest + last < 32:
                result = own.Field(lowest, last + 1);
                break;
            default:
                core.GiveUp();
                break;
        }
    }

    // A5.3.4
    private static void BranchOrControl(ModelCore core, uint first, uint second)
    {
        var (sign, j1, j2) = (first >> 10 & 1, second >> 13 & 1, second >> 11 & 1);
        if (Has(second, 12))
        {
            var high = sign << 12 | (j1 ^ sign ^ 1) << 11 | (j2 ^ sign ^ 1) << 10 | first & 0x3FF;
            if (Has(second, 14))
            {
                core.Link();
            }
            core.Branch((int)(high << 11 | second & 0x7FF) << 8 >> 7);
        }
        else if (Has(second, 14))
        {
            core.GiveUp();
        }
        else if ((first >> 7 & 7) == 7)
        {
            Control(core, first, second);
        }
        else if (core.Holds(first >> 6 & 15))
        {
            var high = sign << 8 | j2 << 7 | j1 << 6 | first & 0x3F;
            core.Branch((int)(high << 11 | second & 0x7FF) << 12 >> 11);
        }
    }

    private static void Control(ModelCore core, uint first, uint second)
    {
        switch (first >> 4)
        {
            case 0xF38:
                core.WriteSpecial(second & 0xFF, core[first & 15]);
                break;
            case 0xF3A:
                core.Hint(second & 0x7FF);
                break;
            case 0xF3B when (second >> 4 & 15) == 2:
                core.ClearExclusive();
                break;
            case 0xF3B:
                core.Require((second >> 4 & 15) is 4 or 5 or 6); // the barriers
                break;
            case 0xF3E:
                core[second >> 8 & 15] = core.ReadSpecial(second & 0xFF);
                break;
            default:
                core.GiveUp();
                break;
        }
    }

    // A5.3.6
    private static void TransferPairOrExclusively(ModelCore core, uint first, uint second)
    {
        var (source, register, other) = (first & 15, second >> 12, second >> 8 & 15);
        var (own, offset, loads, kind) = (core[source], 4 * (second & 0xFF), Has(first, 4), second >> 4 & 15);
        if (Has(first, 8) || Has(first, 5))
        {
            own = source == CoreState.Pc ? core.AlignedPc : own;
            var moved = Has(first, 7) ? own + offset : own - offset;
            var address = Has(first, 8) ? moved : own;
            core.Transfer(loads, register, address, 4);
            core.Transfer(loads, other, address + 4, 4);
            if (Has(first, 5))
            {
                core[source] = moved;
            }
        }
        else if (!Has(first, 7))
        {
            core.TransferExclusively(loads, register, own + offset, 4, status: other);
        }
        else if (kind is 4 or 5)
        {
            core.TransferExclusively(loads, register, own, kind - 3, status: second & 15);
        }
        else
        {
            core.Require(loads && kind < 2); // TBB and TBH
            core.Branch(2 * (int)core.Fixed(core.Load(own + (core[second & 15] << (int)kind), 1 + kind % 2)));
        }
    }

    // A5.3.7 to A5.3.10
    private static void Transfer(ModelCore core, uint first, uint second)
    {
        var (source, register, bytes) = (first & 15, second >> 12, 1u << (int)(first >> 5 & 3));
        var (own, loads, isSigned) = (core[source], Has(first, 4), Has(first, 8));
        if (bytes > 4 || (register == CoreState.Pc && bytes < 4)) // preloads
        {
            core.GiveUp();
            return;
        }
        Value address;
        if (source == CoreState.Pc)
        {
            address = Has(first, 7) ? core.AlignedPc + (second & 0xFFF) : core.AlignedPc - (second & 0xFFF);
        }
        else if (Has(first, 7))
        {
            address = own + (second & 0xFFF);
        }
        else if (!Has(second, 11))
        {
            address = own + (core[second & 15] << (int)(second >> 4 & 3));
        }
        else
        {
            core.Require((second >> 8 & 7) != 6 && !(Has(second, 8) && source == register)); // LDRT and STRT
            var moved = Has(second, 9) ? own + (second & 0xFF) : own - (second & 0xFF);
            address = Has(second, 10) ? moved : own;
            core[source] = Has(second, 8) ? moved : own;
        }
        core.Transfer(loads, register, address, bytes, isSigned);
    }

    // A5.3.12
    private static void ProcessRegisters(ModelCore core, uint first, uint second)
    {
        var (kind, variant, destination) = (first >> 4 & 15, second >> 4 & 15, second >> 8 & 15);
        var (own, operand) = (core[first & 15], core[second & 15]);
        switch (kind, variant)
        {
            case ( < 8, 0):
                core.Move(destination, core.ShiftByRegister(own, kind >> 1, operand), Has(first, 4));
                break;
            case (0 or 1 or 4 or 5, >= 8):
                var (rotated, bits) = (operand.Rotated(8 * (int)(variant & 3)), kind < 4 ? 16 : 8);
                var extended = kind % 2 == 0 ? rotated.SignedField(0, bits) : rotated.Field(0, bits);
                core[destination] = (first & 15) == None ? extended : own + extended;
                break;
            case (9, >= 8 and < 12):
                core[destination] = NarrowInstructions.Reverse(operand, variant & 3);
                break;
            case (11, 8):
                core[destination] = operand.LeadingZeros();
                break;
            default:
                core.GiveUp();
                break;
        }
    }

    // A5.3.16 and A5.3.17
    private static void MultiplyOrDivide(ModelCore core, uint first, uint second)
    {
        var (kind, low, high) = (first >> 4 & 15, second >> 12, second >> 8 & 15);
        var (a, b, isSigned) = (core[first & 15], core[second & 15], !Has(first, 5));
        switch (kind, second >> 4 & 15)
        {
            case (0, 0):
                core[high] = low == None ? a * b : core[low] + a * b;
                break;
            case (0, 1):
                core[high] = core[low] - a * b;
                break;
            case (9 or 11, 15) when !b.Holds(0):
                core[high] = Value.Quotient(a, b, isSigned);
                break;
            case (8 or 10, 0):
                (core[low], core[high]) = Value.LongProduct(a, b, isSigned);
                break;
            case (12 or 14, 0):
                var product = Value.LongProduct(a, b, isSigned);
                core[high] += product.High + Value.Carry(core[low], product.Low, 0);
                core[low] += product.Low;
                break;
            default:
                core.GiveUp();
                break;
        }
    }
}
