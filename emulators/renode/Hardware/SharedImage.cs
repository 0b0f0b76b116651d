using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.IO;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace Testbed.Hardware;

/// <summary>Nodes with the same image share its memory. A node pays only for the pages it changes.</summary>
public static unsafe class SharedImage
{
    private const int ReadAndWrite = 0x3, PrivateAndFixed = 0x12; // Linux's PROT_ and MAP_ flags

    private static readonly List<byte[]> Images = [];
    private static readonly Dictionary<(byte[] Image, int SizeBytes), SafeFileHandle> Files = [];

    /// <summary>The one array that has this content.</summary>
    public static byte[] Of(ReadOnlySpan<byte> content)
    {
        foreach (var image in Images)
        {
            if (content.SequenceEqual(image))
            {
                return image;
            }
        }
        Images.Add(content.ToArray());
        return Images[^1];
    }

    /// <summary>Behind the image it is erased. `flash` must be whole pages, outside the heap.</summary>
    public static void Program(Span<byte> flash, ReadOnlySpan<byte> content)
    {
        var key = (Of(content), flash.Length);
        if (!Files.TryGetValue(key, out var file))
        {
            flash.Fill(0xFF);
            content.CopyTo(flash);
            Files[key] = file = new SafeFileHandle(memfd_create([0], 0), ownsHandle: true);
            RandomAccess.Write(file, flash, 0);
        }
        fixed (byte* start = flash)
        {
            var descriptor = (int)file.DangerousGetHandle();
            if (mmap(start, flash.Length, ReadAndWrite, PrivateAndFixed, descriptor, 0) != start)
            {
                throw new Win32Exception();
            }
        }
    }

    [DllImport("libc")]
    private static extern int memfd_create(byte[] name, uint flags);

    [DllImport("libc", SetLastError = true)]
    private static extern byte* mmap(byte* start, nint size, int protection, int flags, int file, nint at);
}
