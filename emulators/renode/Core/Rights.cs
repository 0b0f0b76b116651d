using System;

namespace Testbed.Core;

/// <summary>As in emulators/translator/tlib/state.h.</summary>
[Flags]
public enum Rights
{
    None = 0,
    Read = 1,
    Write = 2,
    Execute = 4,
    All = 7,
}
