namespace Testbed.Core;

/// <summary>What a running core calls: its bus, its NVIC, and whoever watches its instructions.</summary>
public interface ICoreWiring
{
    bool SleepsOnExit { get; }

    uint Read(uint address);
    void Write(uint address, uint value, uint lanes);

    int Acknowledge();
    void Complete(int exception);
    void SetBasePriority(int value);

    /// <summary>Before each instruction, if the core was reset for that.</summary>
    void EnterInstruction(uint address);
}
