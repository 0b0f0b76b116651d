namespace Testbed.Core;

/// <summary>What a running core calls: its bus, its NVIC, and whoever watches its blocks of code.</summary>
public interface ICoreWiring
{
    /// <summary>The exception that would be taken if PRIMASK allowed it, or 0.</summary>
    int Preempting { get; }

    bool SleepsOnExit { get; }

    uint Read(uint address);
    void Write(uint address, uint value, uint lanes);

    int Acknowledge();
    void Complete(int exception);
    void SetBasePriority(int value);

    /// <summary>Raises the core's interrupt line, if an exception waited for PRIMASK.</summary>
    int OnPrimaskWritten();

    /// <summary>False if the core must return instead of running the block.</summary>
    bool EnterBlock(uint address, uint instructions);
}
