using System.Collections;
using Testbed.Wire;

namespace Testbed.Cc2538;

/// <summary>One 4 KiB page of registers. A register that its model neither handles nor keeps is
/// noticed.</summary>
public abstract class Peripheral(Chip chip, uint baseAddress)
{
    private readonly uint[] registers = new uint[1024];
    private readonly BitArray isKept = new(1024);

    public uint BaseAddress => baseAddress;

    protected Chip Chip => chip;
    protected Node Node { get; } = chip.Node;
    protected ref uint this[uint offset] => ref registers[offset / 4];

    public virtual uint Read(uint offset)
    {
        NoticeUnlessKept(offset);
        return this[offset];
    }

    public virtual void Write(uint offset, uint value)
    {
        NoticeUnlessKept(offset);
        this[offset] = isKept[(int)offset / 4] ? value : 0;
    }

    /// <summary>These registers read as they were written.</summary>
    protected void Keep(uint first, uint last)
    {
        for (var offset = first; offset <= last; offset += 4)
        {
            isKept[(int)offset / 4] = true;
        }
    }

    protected bool IsSet(uint offset, uint bits) => (this[offset] & bits) != 0;

    protected void NoticeUnmodelled(uint offset) => Node.Notice(NoticeCause.UnmodelledRegister,
                                                                baseAddress + offset);

    protected static uint Bit(bool isSet, uint bit) => isSet ? bit : 0;

    private void NoticeUnlessKept(uint offset)
    {
        if (!isKept[(int)offset / 4])
        {
            NoticeUnmodelled(offset);
        }
    }
}

/// <summary>Settings of pins and analogue parts, on which nothing here depends.</summary>
public sealed class Settings : Peripheral
{
    public Settings(Chip chip, uint baseAddress, uint last) : base(chip, baseAddress) => Keep(0, last);
}
