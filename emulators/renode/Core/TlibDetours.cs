using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Linq;
using System.Runtime.InteropServices;
using ELFSharp.ELF;

namespace Testbed.Core;

/// <summary>
/// Puts our functions in the place of tlib's. It calls even its own through its table of addresses (the GOT).
///
/// tlib leaves an instruction that faults with `longjmp`, which must not cross C#. A guard is the few x86-64
/// instructions that ask C# first, and jump afterwards.
/// </summary>
public sealed unsafe class TlibDetours
{
    private const int PageBytes = 4096, Readable = 1, Writable = 2, Executable = 4, PrivateAnonymous = 0x22;

    // The same in every copy of the library: the table's distance from `tlib_init`, and its size.
    private static (long OffsetBytes, int Count)? tablePlace;

    private readonly nint library, table;
    private readonly int slots;
    private readonly nint code = Mmap(0, PageBytes, Readable | Writable, PrivateAnonymous, -1, 0);
    private int codeBytes;

    public TlibDetours(nint library, string path)
    {
        this.library = library;
        (var offsetBytes, slots) = tablePlace ??= FindTable(path);
        table = Export("tlib_init") + (nint)offsetBytes;
        Protect(table, slots * sizeof(nint), Readable | Writable);
    }

    public nint Export(string name) => NativeLibrary.GetExport(library, name);

    public void Redirect(string name, void* replacement)
    {
        var addresses = new Span<nint>((void*)table, slots);
        addresses[addresses.IndexOf(Export(name))] = (nint)replacement;
    }

    /// <summary>
    /// A function for translated code to call in place of `name`. If `test` sets the processor's zero flag
    /// as `asksIfZero` says, `faults` gets the first argument and the caller's address, and decides whether
    /// the instruction is abandoned.
    /// </summary>
    public void* Guard(
        string name, byte[] test, bool asksIfZero, delegate* unmanaged<uint, nint, int> faults, void* state)
    {
        byte[] abandon =
        [
            0x48, 0xBF, .. Bytes((nint)state), // mov rdi, state
            0x48, 0x8B, 0x34, 0x24,            // mov rsi, [rsp]
            0x48, 0xFF, 0xCE,                  // dec rsi: a place within the instruction's translation
            0x31, 0xD2,                        // xor edx, edx
            .. JumpTo(Export("cpu_loop_exit_restore")),
        ];
        byte[] ask =
        [
            0x57, 0x56, 0x52,                   // push rdi, rsi, rdx
            0x48, 0x8B, 0x74, 0x24, 24,         // mov rsi, [rsp + 24]
            0x48, 0xB8, .. Bytes((nint)faults), // mov rax, faults
            0xFF, 0xD0,                         // call rax
            0x5A, 0x5E, 0x5F,                   // pop rdx, rsi, rdi
            0x85, 0xC0,                         // test eax, eax
            0x74, (byte)abandon.Length,         // jz past `abandon`
            .. abandon,
        ];
        var skip = (byte)(asksIfZero ? 0x75 : 0x74); // jnz or jz
        return Place([.. test, skip, (byte)ask.Length, .. ask, .. JumpTo(Export(name))]);
    }

    public void* Place(ReadOnlySpan<byte> instructions)
    {
        var start = (byte*)code + codeBytes;
        instructions.CopyTo(new Span<byte>(start, PageBytes - codeBytes));
        codeBytes += (instructions.Length + 15) & ~15;
        return start;
    }

    /// <summary>Comes after the last detour, and before the core runs.</summary>
    public void Seal()
    {
        Protect(table, slots * sizeof(nint), Readable);
        Protect(code, PageBytes, Readable | Executable);
    }

    private static byte[] Bytes(nint address) => BitConverter.GetBytes((long)address);

    // mov rax, address; jmp rax
    private static IEnumerable<byte> JumpTo(nint address) => [0x48, 0xB8, .. Bytes(address), 0xFF, 0xE0];

    private static (long, int) FindTable(string path)
    {
        using var file = ELFReader.Load<ulong>(path);
        var symbols = (ELFSharp.ELF.Sections.SymbolTable<ulong>)file.GetSection(".dynsym");
        var anchor = symbols.Entries.First(symbol => symbol.Name == "tlib_init").Value;
        var section = file.GetSection(".got");
        return ((long)section.LoadAddress - (long)anchor, (int)section.Size / sizeof(nint));
    }

    private static void Protect(nint start, int sizeBytes, int rights)
    {
        var page = start & -PageBytes;
        if (Mprotect(page, start + sizeBytes - page, rights) != 0)
        {
            throw new Win32Exception();
        }
    }

    [DllImport("libc", EntryPoint = "mmap")]
    private static extern nint Mmap(nint start, nint sizeBytes, int rights, int flags, int file, long offset);

    [DllImport("libc", EntryPoint = "mprotect", SetLastError = true)]
    private static extern int Mprotect(nint start, nint sizeBytes, int rights);
}
