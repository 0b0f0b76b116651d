using System;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Host;

/// <summary>Usage: RenodeHost RENODE_LIBRARIES SOCKET_DESCRIPTOR</summary>
public static class Program
{
    private const int SetParentDeathSignal = 1;
    private const int Sigkill = 9;

    public static void Main(string[] arguments)
    {
        _ = prctl(SetParentDeathSignal, Sigkill);
        FindLibrariesIn(arguments[0]);
        try
        {
            new Scheduler(new Link(int.Parse(arguments[1], CultureInfo.InvariantCulture))).Serve();
        }
        catch (SetupException refusal)
        {
            Console.Error.WriteLine(refusal.Message);
            Link.Exit(1);
        }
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

    [DllImport("libc")]
    private static extern int prctl(int option, nint value);
}
