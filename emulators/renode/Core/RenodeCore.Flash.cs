using System.Collections.Generic;

namespace Testbed.Core;

/// <summary>Memory that the core reads and runs at full speed, but whose writes go to the bus.</summary>
public sealed unsafe partial class RenodeCore
{
    private const ulong ReadOnly = 1 << 3, OnBus = 2 << 3; // tlib's IO_MEM_ROM and IO_MEM_UNASSIGNED

    private readonly List<(uint Start, uint Size)> flashes = [];
    private RenodeCore? flashTwin;

    public void AddFlash(uint start, uint size)
    {
        AddMemory(start, size);
        flashes.Add((start, size));
        SetFlashReadable(start, size, true);
    }

    /// <summary>Where it is not readable, reads and fetches go to the bus too.</summary>
    public void SetFlashReadable(uint start, uint size, bool isReadable)
    {
        var map = (delegate* unmanaged<ulong, ulong, ulong, ulong, byte, void>)
            Export("cpu_register_physical_memory_log");
        map(start, size, isReadable ? start | ReadOnly : OnBus, start, 0);
        ForgetTranslations(start, size);
        flashTwin?.SetFlashReadable(start, size, isReadable);
    }

    /// <summary>For code that was changed other than by the core's own store.</summary>
    public void ForgetTranslations(uint start, uint size)
    {
        var range = stackalloc ulong[] { start, (ulong)start + size };
        ((delegate* unmanaged<ulong*, ulong, void>)Export("tlib_invalidate_translation_blocks"))(range, 1);
        flashTwin?.ForgetTranslations(start, size);
    }

    /// <summary>So that a twin goes to the bus wherever this core does.</summary>
    public RenodeCore ShareFlashWith(RenodeCore twin)
    {
        flashes.ForEach(flash => twin.SetFlashReadable(flash.Start, flash.Size, true));
        return flashTwin = twin;
    }
}
