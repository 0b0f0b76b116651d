using System;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>What translated code calls.</summary>
public sealed unsafe partial class RenodeCore
{
    private const uint Ccr = 0xE000ED14, NoWord = 1;

    private static readonly nint Shared = OpenTranslator();

    private readonly ICoreWiring wiring;
    private readonly Func<uint, uint> read; // calls through an interface with several kinds are slow
    private readonly Action<uint, uint, uint> write;
    private Translator.Settings settings;
    private uint accessedWord = NoWord;
    private Mishap refusal;
    private bool isAccessRefused;

    public IExceptionUnit Exceptions { get; set; } = null!;
    public ulong BusAccesses { get; private set; }

    /// <summary>
    /// Makes a bus fault of the core's present access. False if that is not the one to this address, but a
    /// peripheral's.
    /// </summary>
    public bool RefuseAccess(uint address)
    {
        var isOwn = accessedWord == (address & ~3u);
        isAccessRefused |= isOwn;
        return isOwn;
    }

    private static nint OpenTranslator()
    {
        var host = new Translator.Host
        {
            Read = &ReadBus,
            Write = &WriteBus,
            Admit = &AdmitPage,
            SetBasePriority = &SetBasePriority,
        };
        var folder = Path.GetDirectoryName(typeof(RenodeCore).Assembly.Location)!;
        var tlibPath = Marshal.StringToCoTaskMemUTF8(Path.Combine(folder, "tlib.so"));
        return Translator.OpenTranslator(tlibPath, &host);
    }

    private static RenodeCore Of(nint self) => GCHandle<RenodeCore>.FromIntPtr(self).Target;

    [UnmanagedCallersOnly]
    private static uint ReadBus(nint self, uint address)
    {
        var core = Of(self);
        var word = core.read(core.accessedWord = address & ~3u);
        core.EndAccess(address);
        return word;
    }

    [UnmanagedCallersOnly]
    private static void WriteBus(nint self, uint address, uint value, uint lanes)
    {
        var core = Of(self);
        core.write(core.accessedWord = address & ~3u, value, lanes);
        if (core.accessedWord == Ccr)
        {
            core.Set(Translator.Settings.ChecksAlignment, core.Exceptions.TrapsUnaligned);
            core.Set(Translator.Settings.ChecksDivisors, core.Exceptions.TrapsDivisionByZero);
        }
        core.EndAccess(address);
    }

    [UnmanagedCallersOnly]
    private static int AdmitPage(
        nint self, uint address, uint sizeBytes, Rights wanted, int isPrivileged, Translator.Page* page) =>
        Of(self).Admit(address, sizeBytes, wanted, isPrivileged != 0, out *page) ? 1 : 0;

    [UnmanagedCallersOnly]
    private static void SetBasePriority(nint self, int value) => Of(self).wiring.SetBasePriority(value);

    private void Set(Translator.Settings setting, bool isOn)
    {
        settings = isOn ? settings | setting : settings & ~setting;
        State.Pause();
    }

    private bool Admit(
        uint address, uint sizeBytes, Rights wanted, bool isPrivileged, out Translator.Page page)
    {
        var admission = Exceptions.Admit(address, sizeBytes, wanted, isPrivileged);
        page = PageAt(address);
        page.LastingRights = page.Bytes == null ? admission.Always & ~Rights.Execute : admission.Always;
        var isFetchInVain = wanted == Rights.Execute && page.Bytes == null;
        if ((admission.Refusal ?? (isFetchInVain ? Trap.FetchError : null)) is { } trap)
        {
            refusal = new Mishap(trap, address);
            return false;
        }
        return true;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void EndAccess(uint address)
    {
        accessedWord = NoWord;
        BusAccesses++;
        if (isAccessRefused)
        {
            Abandon(address);
        }
    }

    private void Abandon(uint address)
    {
        isAccessRefused = false;
        if (!Exceptions.IgnoreBusError(address))
        {
            refusal = new Mishap(Trap.BusError, address);
            State.AbandonAccess();
        }
    }
}
