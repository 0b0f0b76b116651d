using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Hardware;

/// <summary>
/// One page of registers, on any chip. A model handles a register in `Read` and `Write`, or declares it with
/// `Keep`, `Show` or `Disregard`. Any other reads as 0, forgets what is written, and is noticed.
/// </summary>
public abstract class Peripheral(Slot slot) : Region
{
    private readonly Access[] accesses = new Access[Registers.Count];

    private enum Access : byte
    {
        Unmodelled,
        Shown,
        Kept,
        Disregarded,
    }

    public Node Node { get; } = slot.Die.Node;
    public Die Die { get; } = slot.Die;
    public Registers Registers { get; } = new();

    protected uint BaseAddress { get; } = slot.Address;
    protected int[] Interrupts { get; } = slot.Interrupts;

    protected ref uint this[uint offset] => ref Registers[offset];

    public override uint Read(uint offset)
    {
        NoticeUnless(IsDeclared(offset), offset);
        return this[offset];
    }

    public sealed override void Write(uint offset, uint value, uint lanes) => Write(offset, value);

    public override void Write(uint offset, uint value)
    {
        switch (accesses[offset / 4])
        {
            case Access.Kept:
                this[offset] = value;
                break;
            case Access.Disregarded when this[offset] != value:
                this[offset] = value;
                NoticeHarmless(offset);
                break;
            case Access.Unmodelled:
                NoticeUnmodelled(offset);
                break;
        }
    }

    public void NoticeUnmodelled(uint offset) =>
        Node.Notice(NoticeCause.UnmodelledRegister, BaseAddress + offset);

    /// <summary>For what is not modelled, where no figure of a run could depend on it.</summary>
    public void NoticeHarmless(uint offset) =>
        Node.Notice(NoticeCause.HarmlessRegister, BaseAddress + offset);

    protected bool IsDeclared(uint offset) => accesses[offset / 4] != Access.Unmodelled;

    protected void NoticeUnless(bool isModelled, uint offset)
    {
        if (!isModelled)
        {
            NoticeUnmodelled(offset);
        }
    }

    /// <summary>For a register that has one beside it which sets bits, and one which clears them.</summary>
    protected uint SetOrClear(uint offset, uint bits, bool sets) =>
        sets ? this[offset] | bits : this[offset] & ~bits;

    protected static uint Bit(bool isSet, uint bit) => Registers.Bit(isSet, bit);

    protected bool IsSet(uint offset, uint bits) => Registers.IsSet(offset, bits);

    /// <summary>These registers read as they were written, and the model acts on them.</summary>
    protected void Keep(uint first, uint? last = null) => Declare(first, last ?? first, Access.Kept);

    /// <summary>These registers read as the model has set them, whatever is written.</summary>
    protected void Show(uint first, uint? last = null) => Declare(first, last ?? first, Access.Shown);

    /// <summary>These read as they were written, but no figure of a run could depend on them.</summary>
    protected void Disregard(uint first, uint? last = null) =>
        Declare(first, last ?? first, Access.Disregarded);

    private void Declare(uint first, uint last, Access access)
    {
        for (var offset = first; offset <= last; offset += 4)
        {
            accesses[offset / 4] = access;
        }
    }
}
