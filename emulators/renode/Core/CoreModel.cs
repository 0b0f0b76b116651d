namespace Testbed.Core;

/// <summary>A Cortex-M core as a chip has it: Renode's name for it, its CPUID, its NVIC's size.</summary>
public sealed record CoreModel(string RenodeName, uint CpuId, int PriorityBits)
{
    public int Interrupts { get; init; } = 48;
    public bool HasFpu => RenodeName.EndsWith('f');
}
