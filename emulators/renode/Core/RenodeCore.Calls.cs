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

    private uint accessedWord = NoWord;
    private Mishap refusal;
    private bool isAccessRefused;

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
            core.SetCheck(Translator.Checks.Alignment, core.Exceptions.TrapsUnaligned);
            core.SetCheck(Translator.Checks.Divisors, core.Exceptions.TrapsDivisionByZero);
        }
        core.EndAccess(address);
    }

    [UnmanagedCallersOnly]
    private static int AdmitPage(
        nint self, uint address, uint sizeBytes, Rights wanted, int isPrivileged, Translator.Page* page) =>
        Of(self).Admit(address, sizeBytes, wanted, isPrivileged != 0, out *page) ? 1 : 0;

    [UnmanagedCallersOnly]
    private static void SetBasePriority(nint self, int value) => Of(self).wiring.SetBasePriority(value);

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
