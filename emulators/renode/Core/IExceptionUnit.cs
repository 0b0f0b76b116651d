using Testbed.Wire;

namespace Testbed.Core;

/// <summary>Why an instruction cannot be done, and the address that it wanted.</summary>
public readonly record struct Mishap(Trap Trap, uint Address = 0);

/// <summary>What a core may do in a page without asking again, or why it is refused.</summary>
public readonly record struct Admission(Rights Always, Trap? Refusal = null);

/// <summary>Finds a core's faults in tlib's place, and enters and leaves its handlers.</summary>
public interface IExceptionUnit
{
    bool TrapsDivisionByZero { get; }
    bool TrapsUnaligned { get; }

    Admission Admit(uint address, uint sizeBytes, Rights wanted, bool isPrivileged);

    /// <summary>True if the instruction may go on all the same.</summary>
    bool IgnoreBusError(uint address);

    /// <summary>The core stands at the instruction, or behind it if that is an SVC.</summary>
    void Take(Mishap mishap);

    /// <summary>Enters the handler of the most urgent exception, if its priority lets it.</summary>
    bool TakePending();

    /// <summary>The PC holds an EXC_RETURN, or another address near the end of the memory map.</summary>
    void Return();
}
