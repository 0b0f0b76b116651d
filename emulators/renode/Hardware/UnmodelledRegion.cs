using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Hardware;

/// <summary>It reads as 0, and every access is noticed.</summary>
public sealed class UnmodelledRegion(Slot slot) : Region
{
    public override uint Read(uint offset)
    {
        slot.Die.Node.Notice(NoticeCause.UnmodelledRegister, slot.Address + offset);
        return 0;
    }

    public override void Write(uint offset, uint value, uint lanes) => Read(offset);
}
