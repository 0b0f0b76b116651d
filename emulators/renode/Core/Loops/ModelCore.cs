using System.Numerics;

namespace Testbed.Core.Loops;

/// <summary>The registers with which a core stands between two instructions.</summary>
public sealed class CoreState
{
    public const int Sp = 13, Lr = 14, Pc = 15, N = 16, Z = 17, C = 18, V = 19;
    public const int Primask = 20, BasePriority = 21, Event = 22, ItState = 23, Count = 24;

    public uint[] Registers { get; } = new uint[Count];
    public uint Exception { get; set; }
    public uint Control { get; set; }
}

/// <summary>A5.3.11's operations, by their numbers there.</summary>
public enum Operation
{
    And = 0,
    BitClear = 1,
    Or = 2,
    OrNot = 3,
    ExclusiveOr = 4,
    Add = 8,
    AddWithCarry = 10,
    SubtractWithCarry = 11,
    Subtract = 13,
    ReverseSubtract = 14,
}

/// <summary>
/// A Cortex-M that computes with `Value`s, and is lost where a branch or an address depends on one that is
/// not fixed. Sections are those of the ARMv7-M Architecture Reference Manual.
/// </summary>
public sealed class ModelCore(ModelMemory memory, CoreState start)
{
    public const int Nowhere = 15; // as the destination of a comparison
    public const uint Left = 0, Right = 1, SignedRight = 2, Around = 3;

    private const int N = CoreState.N, Z = CoreState.Z, C = CoreState.C, V = CoreState.V;

    private readonly Value[] registers = new Value[CoreState.Count];
    private Cell? reserved;

    /// <summary>Of the instruction that runs.</summary>
    public uint Address { get; private set; }

    public uint NextAddress { get; private set; }
    public bool IsInItBlock { get; private set; }
    public Value Carry => registers[C];

    /// <summary>What literals are counted from.</summary>
    public uint AlignedPc => Address + 4 & ~3u;

    public ref Value this[uint register] => ref registers[register];

    public void Restart()
    {
        for (var index = 0; index < CoreState.Count; index++)
        {
            registers[index] = start.Registers[index];
        }
        (NextAddress, reserved) = (start.Registers[CoreState.Pc], null);
    }

    /// <summary>False if an IT block leaves the instruction out.</summary>
    public bool Begin(uint bytes)
    {
        (Address, NextAddress) = (NextAddress, NextAddress + bytes);
        registers[CoreState.Pc] = Address + 4;
        var it = registers[CoreState.ItState].Low;
        IsInItBlock = it % 16 != 0;
        if (!IsInItBlock)
        {
            return true;
        }
        registers[CoreState.ItState] = it % 8 == 0 ? 0 : it & 0xE0 | it << 1 & 0x1F; // A7.3.3
        return Holds(it >> 4);
    }

    public void End() => registers[CoreState.Pc] = NextAddress;
    public void GiveUp() => memory.IsLost = true;
    public void Require(bool isSo) => memory.IsLost |= !isSo;

    public uint Fixed(Value value)
    {
        Require(value.IsFixed);
        return value.Low;
    }

    /// <summary>A7.3.</summary>
    public bool Holds(uint condition)
    {
        var holds = (condition >> 1) switch
        {
            0 => registers[Z],
            1 => registers[C],
            2 => registers[N],
            3 => registers[V],
            4 => registers[C] & (registers[Z] ^ 1),
            5 => registers[N] ^ registers[V] ^ 1,
            6 => (registers[N] ^ registers[V] ^ 1) & (registers[Z] ^ 1),
            _ => 1u,
        };
        return Fixed(holds) != (condition & 1);
    }

    public void Branch(int offset) => NextAddress = Address + 4 + (uint)offset;

    public void Link() => registers[CoreState.Lr] = NextAddress | 1;

    /// <summary>A return from an exception leads to where there is no memory, and is lost there.</summary>
    public void Jump(Value target)
    {
        Require((target.Low & 1) == 1);
        NextAddress = Fixed(target) & ~1u;
    }

    /// <summary>Setting the PC is a jump.</summary>
    public void Set(uint register, Value value)
    {
        if (register == CoreState.Pc)
        {
            Jump(value);
        }
        else
        {
            registers[register] = value;
        }
    }

    public void SetSignAndZero(Value result) =>
        (registers[N], registers[Z]) = (result.Bit(31), result.IsZero);

    /// <summary>A logical operation leaves `shifted` as the carry.</summary>
    public void Compute(
        Operation operation, uint destination, Value a, Value b, Value shifted, bool setsFlags)
    {
        Value result;
        if (operation >= Operation.Add)
        {
            Require(operation is not ((Operation)9 or (Operation)12 or (Operation)15));
            var carry = operation is Operation.AddWithCarry or Operation.SubtractWithCarry ? Carry :
                operation == Operation.Add ? 0 : 1u;
            a = operation == Operation.ReverseSubtract ? ~a : a;
            b = operation is Operation.Subtract or Operation.SubtractWithCarry ? ~b : b;
            result = a + b + carry;
            if (setsFlags)
            {
                (registers[C], registers[V]) = (Value.Carry(a, b, carry), Value.Overflow(a, b, carry));
            }
        }
        else
        {
            Require(operation <= Operation.ExclusiveOr);
            b = operation is Operation.BitClear or Operation.OrNot ? ~b : b;
            result = operation <= Operation.BitClear ? a & b : operation <= Operation.OrNot ? a | b : a ^ b;
            registers[C] = setsFlags ? shifted : Carry;
        }
        if (setsFlags)
        {
            SetSignAndZero(result);
        }
        if (destination != Nowhere)
        {
            registers[destination] = result;
        }
    }

    public void Move(uint destination, (Value Result, Value Carry) from, bool setsFlags) =>
        Compute(Operation.Or, destination, 0, from.Result, from.Carry, setsFlags);

    /// <summary>A7.4.2, by any count up to 255.</summary>
    public (Value Result, Value Carry) Shift(Value value, uint kind, int count) =>
        count == 0 ? (value, Carry) : kind switch
        {
            Left => (value << count, count <= 32 ? value.Bit(32 - count) : 0),
            Right => (value >> count, count <= 32 ? value.Bit(count - 1) : 0),
            SignedRight => (value.ShiftedSigned(count), value.Bit(count <= 32 ? count - 1 : 31)),
            _ => (value.Rotated(count), value.Bit((count - 1) % 32)),
        };

    public (Value Result, Value Carry) ShiftByImmediate(Value value, uint kind, uint count) =>
        count == 0 && kind == Around
            ? (value >> 1 | Carry << 31, value.Bit(0))
            : Shift(value, kind, count == 0 && kind != Left ? 32 : (int)count);

    public (Value Result, Value Carry) ShiftByRegister(Value value, uint kind, Value count) =>
        Shift(value, kind, (byte)Fixed(count));

    public Value Load(Value address, uint bytes, bool isSigned = false)
    {
        var value = memory.Load(new Cell(Fixed(address), bytes), Address);
        return isSigned ? value.SignedField(0, 8 * (int)bytes) : value;
    }

    public void Store(Value address, uint bytes, Value value)
    {
        var cell = new Cell(Fixed(address), bytes);
        reserved = reserved?.Overlaps(cell) == true ? null : reserved;
        memory.Store(cell, value, Address);
    }

    public void Transfer(bool loads, uint register, Value address, uint bytes, bool isSigned = false)
    {
        if (loads)
        {
            Set(register, Load(address, bytes, isSigned));
        }
        else
        {
            Store(address, bytes, registers[register]);
        }
    }

    /// <summary>LDM, STM, PUSH and POP.</summary>
    public void TransferMany(bool loads, uint list, uint baseRegister, bool goesDown, bool writesBack)
    {
        var bytes = 4 * (uint)BitOperations.PopCount(list);
        var first = Fixed(registers[baseRegister]) - (goesDown ? bytes : 0);
        for (var (rest, address) = (list, first); rest != 0; rest &= rest - 1, address += 4)
        {
            Transfer(loads, (uint)BitOperations.TrailingZeroCount(rest), address, 4);
        }
        if (writesBack && !(loads && (list >> (int)baseRegister & 1) != 0))
        {
            registers[baseRegister] = goesDown ? first : first + bytes;
        }
    }

    /// <summary>A STREX is only followed where it must succeed.</summary>
    public void TransferExclusively(bool loads, uint register, Value address, uint bytes, uint status)
    {
        var cell = new Cell(Fixed(address), bytes);
        Require(loads || reserved == cell);
        Transfer(loads, register, address, bytes);
        reserved = loads ? cell : null;
        if (!loads)
        {
            registers[status] = 0;
        }
    }

    public void ClearExclusive() => reserved = null;

    /// <summary>A5.2.5: NOP, YIELD, WFE, WFI and SEV. A core that would sleep is in no loop.</summary>
    public void Hint(uint number)
    {
        Require(number is 0 or 1 or 4 || (number == 2 && registers[CoreState.Event].Low == 1));
        if (number is 2 or 4)
        {
            registers[CoreState.Event] = number == 4 ? 1u : 0;
        }
    }

    /// <summary>B5.2.2, by SYSm.</summary>
    public Value ReadSpecial(uint number)
    {
        Require(IsPrivileged && number is 5 or 16 or 17 or 18 or 20);
        return number switch
        {
            5 => start.Exception,
            16 => registers[CoreState.Primask],
            20 => start.Control,
            _ => registers[CoreState.BasePriority],
        };
    }

    /// <summary>B5.2.3, by SYSm.</summary>
    public void WriteSpecial(uint number, Value value)
    {
        ref var mask = ref registers[number == 16 ? CoreState.Primask : CoreState.BasePriority];
        var next = Fixed(value) & (number == 16 ? 1u : 0xFF);
        if (number == 18 && (next == 0 || (mask.Low != 0 && next >= mask.Low)))
        {
            next = mask.Low;
        }
        Require(IsPrivileged && number is 16 or 17 or 18);
        mask = next;
    }

    private bool IsPrivileged => start.Exception != 0 || (start.Control & 1) == 0;
}
