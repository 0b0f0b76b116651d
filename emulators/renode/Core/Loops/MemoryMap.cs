using System;

namespace Testbed.Core.Loops;

/// <summary>Finds the host's bytes behind an address of plain memory, quickly.</summary>
public sealed unsafe class MemoryMap(MemoryMap.Lookup lookup)
{
    private const uint PageBytes = 1024, Places = 64, FirstPeripheral = 0x40000000;

    private readonly (uint Page, nint Bytes)[] known = new (uint, nint)[Places];

    public delegate Span<byte> Lookup(uint address, uint count);

    /// <summary>Null where there is none. The bytes hold up to the next multiple of 1 KiB.</summary>
    public byte* Find(uint address)
    {
        var page = address / PageBytes;
        ref var place = ref known[page % Places];
        if (place.Page != page || place.Bytes == 0)
        {
            fixed (byte* bytes = address < FirstPeripheral ? lookup(page * PageBytes, PageBytes) : default)
            {
                if (bytes == null)
                {
                    return null;
                }
                place = (page, (nint)bytes);
            }
        }
        return (byte*)place.Bytes + address % PageBytes;
    }

    /// <summary>Whether that half-word begins an instruction of 32 bits (ARMv7-M manual, A5.1).</summary>
    public static bool BeginsWideInstruction(uint halfWord) => halfWord >= 0xE800;
}
