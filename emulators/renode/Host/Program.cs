using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Host;

/// <summary>The entries of emulators/common/host.h, which Loader/loader.c leads here.</summary>
public static unsafe class Program
{
    private static readonly List<(Link Link, Scheduler Scheduler)> Hosts = [];

    /// <summary>On a thread of its own, while the air sets itself up.</summary>
    [UnmanagedCallersOnly]
    public static void Prepare(nint renodeFolder)
    {
        FindLibrariesIn(Marshal.PtrToStringUTF8(renodeFolder)!);
    }

    [UnmanagedCallersOnly]
    public static void Open(Link.Setup* setup, nint* host)
    {
        if (setup->Version != Protocol.Version)
        {
            Refuse("Renode's host speaks another version of the messages");
        }
        host[0] = (nint)(delegate* unmanaged<nint, Link.Messages*, void>)&Turn;
        host[1] = Hosts.Count;
        var link = new Link(*setup);
        Hosts.Add((link, new Scheduler(link)));
    }

    [UnmanagedCallersOnly]
    private static void Turn(nint self, Link.Messages* messages)
    {
        var (link, scheduler) = Hosts[(int)self];
        try
        {
            scheduler.Take(messages->Bytes);
        }
        catch (SetupException refusal)
        {
            Refuse(refusal.Message);
        }
        *messages = link.TakeSent();
    }

    private static void Refuse(string reason)
    {
        Console.Error.WriteLine(reason);
        Link.Exit(1);
    }

    private static void FindLibrariesIn(string folder)
    {
        var native = Path.Combine(folder, "runtimes", "linux-x64", "native");
        AssemblyLoadContext.Default.Resolving += (context, name) =>
            Directory.GetFiles(folder, name.Name + ".dll")
                .Select(context.LoadFromAssemblyPath)
                .FirstOrDefault();
        AssemblyLoadContext.Default.ResolvingUnmanagedDll += (_, name) =>
            Directory.GetFiles(native, $"*{name}*").Select(NativeLibrary.Load).FirstOrDefault();
    }
}
