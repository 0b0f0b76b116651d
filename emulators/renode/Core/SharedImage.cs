using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Diagnostics.CodeAnalysis;
using System.IO;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace Testbed.Core;

/// <summary>Nodes with the same image share its memory. A node pays only for the pages it changes.</summary>
[SuppressMessage("Design", "CA1001", Justification = "An image lasts as long as the process.")]
public sealed unsafe class SharedImage
{
    private const int ReadAndWrite = 0x3, Private = 0x2; // Linux's PROT_ and MAP_ flags

    private static readonly List<SharedImage> All = [];

    private readonly SafeFileHandle file = new(memfd_create([0], 0), ownsHandle: true);
    private readonly int imageBytes;

    private SharedImage(ReadOnlySpan<byte> image, uint sizeBytes)
    {
        (imageBytes, SizeBytes) = (image.Length, sizeBytes);
        var erased = new byte[sizeBytes - image.Length];
        erased.AsSpan().Fill(0xFF);
        RandomAccess.Write(file, image, 0);
        RandomAccess.Write(file, erased, image.Length);
        Original = NewCopy();
    }

    public uint SizeBytes { get; }

    /// <summary>A copy that nothing changes.</summary>
    public byte* Original { get; }

    /// <summary>A flash of that size, which is erased behind the image.</summary>
    public static SharedImage Of(ReadOnlySpan<byte> image, uint sizeBytes)
    {
        foreach (var known in All)
        {
            if (known.SizeBytes == sizeBytes && image.SequenceEqual(new(known.Original, known.imageBytes)))
            {
                return known;
            }
        }
        All.Add(new SharedImage(image, sizeBytes));
        return All[^1];
    }

    public byte* NewCopy() =>
        mmap(0, SizeBytes, ReadAndWrite, Private, (int)file.DangerousGetHandle(), 0) is not -1 and var start
            ? (byte*)start
            : throw new Win32Exception();

    [DllImport("libc")]
    private static extern int memfd_create(byte[] name, uint flags);

    [DllImport("libc", SetLastError = true)]
    private static extern nint mmap(nint start, nuint size, int protection, int flags, int file, nint at);
}
