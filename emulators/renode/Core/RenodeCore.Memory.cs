using System;
using System.Linq;
using System.Runtime.InteropServices;

namespace Testbed.Core;

/// <summary>What the core reaches without the bus.</summary>
public sealed unsafe partial class RenodeCore
{
    public const uint PageBytes = 1024;

    private const uint FirstRam = 0x20000000; // ARMv7-M keeps what lies below for code

    private readonly nint translator, handle;
    private Area[] areas = [];
    private Area ram; // the first, which translated code reaches fastest
    private uint flashStart;
    private SharedImage image = null!;
    private bool[]? isPageUnreadable;

    public string Model { get; }
    public TlibState State { get; }

    public void AddMemory(uint start, uint size) =>
        Add(new(start, size, (nint)NativeMemory.AllocZeroed((size + PageBytes - 1) & ~(PageBytes - 1))));

    /// <summary>Its writes go to the bus. It comes after the RAM, and before the first reset.</summary>
    public void AddFlash(uint start, uint size, ReadOnlySpan<byte> content)
    {
        var shared = SharedImage.Of(content, size);
        Add(new(start, size, (nint)shared.NewCopy(), IsFlash: true));
        ShareTranslations(start, shared);
    }

    /// <summary>In place of a flash, and after its own RAM: this core works on all of the other's.</summary>
    public void BorrowMemories(RenodeCore owner)
    {
        Array.ForEach(owner.areas, Add);
        ShareTranslations(owner.flashStart, owner.image);
    }

    /// <summary>Empty unless all of the range lies in one memory.</summary>
    public Span<byte> Memory(uint address, uint count)
    {
        foreach (ref var area in areas.AsSpan())
        {
            if ((ulong)(address - area.Start) + count <= area.Size)
            {
                return new Span<byte>((byte*)area.Bytes + (address - area.Start), (int)count);
            }
        }
        return default;
    }

    public int HalfWordAt(uint address) => Memory(address, 2) is [var low, var high] ? high << 8 | low : 0;

    public byte[] SaveMemory()
    {
        var saved = new byte[areas.Sum(area => area.Size)];
        var rest = saved.AsSpan();
        foreach (var area in areas)
        {
            Memory(area.Start, area.Size).CopyTo(rest);
            rest = rest[(int)area.Size..];
        }
        return saved;
    }

    /// <summary>Where it is not readable, reads go to the bus too, and fetches fail.</summary>
    public void SetFlashReadable(uint start, uint size, bool isReadable)
    {
        isPageUnreadable ??= new bool[image.SizeBytes / PageBytes];
        for (ulong at = start - flashStart; at < Math.Min((ulong)start - flashStart + size, image.SizeBytes);
             at += PageBytes)
        {
            isPageUnreadable[at / PageBytes] = !isReadable;
        }
        ForgetRights(start, (ulong)start + size);
        ForgetTranslations(start, size);
    }

    /// <summary>For flash that was changed. Code anywhere else is compared each time that it runs.</summary>
    public void ForgetTranslations(uint start, uint size)
    {
        Distrust(start, (ulong)start + size, isPrivileged: true);
        Distrust(start, (ulong)start + size, isPrivileged: false);
    }

    /// <summary>Flash there is no longer read or run without asking, by any core with this image.</summary>
    public void Distrust(uint start, ulong end, bool isPrivileged)
    {
        if (Translator.DistrustFlash(handle, start, end, isPrivileged ? 1 : 0) != 0)
        {
            State.Pause();
        }
    }

    /// <summary>The core asks again before it uses those pages.</summary>
    public void ForgetRights(uint start, ulong end) => Translator.ForgetRights(handle, start, end);

    private void Add(Area area)
    {
        areas = [.. areas, area];
        ram = ram.Size == 0 && area.Start >= FirstRam ? area : ram;
        State.KeepFromBus((ulong)area.Start + area.Size);
    }

    private void ShareTranslations(uint start, SharedImage shared)
    {
        (flashStart, image) = (start, shared);
        var layout = new Translator.Layout
        {
            Flash = shared.Original,
            FlashStart = start,
            FlashBytes = shared.SizeBytes,
            RamStart = ram.Start,
            RamBytes = ram.Size,
        };
        var name = Marshal.StringToCoTaskMemUTF8(Model);
        Translator.JoinCores(translator, handle, name, &layout, (byte*)ram.Bytes);
        Marshal.FreeCoTaskMem(name);
    }

    private Translator.Page PageAt(uint address)
    {
        foreach (var area in areas)
        {
            var offset = (address & ~(PageBytes - 1)) - area.Start;
            if (offset < area.Size && !(area.IsFlash && isPageUnreadable?[offset / PageBytes] == true))
            {
                return new() { Bytes = (byte*)area.Bytes + offset, IsWritable = area.IsFlash ? 0 : 1 };
            }
        }
        return default;
    }

    private readonly record struct Area(uint Start, uint Size, nint Bytes, bool IsFlash = false);
}
