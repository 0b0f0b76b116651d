using System;
using System.Runtime.InteropServices;

namespace Testbed.Core;

/// <summary>What emulators/translator/exports.cc offers, which runs tlib for all cores.</summary>
internal static unsafe class Translator
{
    private const string Library = "translator";

    public enum Stop
    {
        Ran,
        Refused,
        Unaligned,
        ZeroDivisor,
        UnknownInstruction
    }

    [Flags]
    public enum Settings
    {
        None = 0,
        ChecksMpu = 1,
        ChecksAlignment = 2,
        KeepsMemory = 4,
        ChecksDivisors = 8
    }

    public struct Host
    {
        public delegate* unmanaged<nint, uint, uint> Read;
        public delegate* unmanaged<nint, uint, uint, uint, void> Write;
        public delegate* unmanaged<nint, uint, uint, Rights, int, Page*, int> Admit;
        public delegate* unmanaged<nint, int, void> SetBasePriority;
    }

    public struct Page
    {
        public byte* Bytes;
        public Rights LastingRights;
        public int IsWritable;
    }

    public struct Layout
    {
        public byte* Flash;
        public uint FlashStart, FlashBytes, RamStart, RamBytes;
    }

    [DllImport(Library)]
    public static extern nint OpenTranslator(nint tlibPath, Host* host);

    [DllImport(Library)]
    public static extern nint NewCore(nint translator, nint handle);

    [DllImport(Library)]
    public static extern byte* CpuOfCore(nint core);

    [DllImport(Library)]
    public static extern void JoinCores(nint translator, nint core, nint model, Layout* layout, byte* ram);

    [DllImport(Library)]
    public static extern void ResetCore(nint core);

    [DllImport(Library)]
    public static extern Stop RunCore(nint core, Settings settings);

    [DllImport(Library), SuppressGCTransition]
    public static extern void ForgetRights(nint core, uint start, ulong end);

    [DllImport(Library), SuppressGCTransition]
    public static extern int DistrustFlash(nint core, uint start, ulong end, int isPrivileged);

    [DllImport(Library), SuppressGCTransition]
    public static extern void KeepMemory(nint core);

    [DllImport(Library), SuppressGCTransition]
    public static extern int IsMemoryAsKept(nint core);

    [DllImport(Library), SuppressGCTransition]
    public static extern uint GetFpscr(nint core);

    [DllImport(Library), SuppressGCTransition]
    public static extern void SetFpscr(nint core, uint value);

    [DllImport(Library)]
    public static extern nint BeginLead(
        nint translator, nint core, int cores, ulong nowNs, ulong instructionSixteenthsNs, ulong most);

    [DllImport(Library)]
    public static extern int LeadCovers(nint ahead, ulong passed, ulong wanted);

    [DllImport(Library)]
    public static extern void EndLead(nint ahead, ulong passed);
}
