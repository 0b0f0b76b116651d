namespace Testbed.Core;

/// <summary>A Cortex-M core as a chip has it: Renode's name for it, its CPUID, its NVIC's width.</summary>
public sealed record CoreModel(string RenodeName, uint CpuId, int PriorityBits);
