using System;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The flash's controller, and the access control lists (ACL) in the same page of registers. It is always
/// ready, since the core waits while the flash works.
/// </summary>
public sealed class Nvmc : Peripheral
{
    private const uint Ready = 0x400, ReadyNext = 0x408, Config = 0x504, ErasePage = 0x508, EraseAll = 0x50C;
    private const uint ErasePcr0 = 0x510, EraseUicr = 0x514, ErasePartly = 0x518, PartMs = 0x51C;
    private const uint CacheConfig = 0x540, CacheHits = 0x548, CacheMisses = 0x54C, CacheCounts = 1 << 8;
    private const uint Mode = 3, WriteEnabled = 1, EraseEnabled = 2;
    private const uint FirstList = 0x800, Lists = 8, ListBytes = 0x10, Size = 4, Permissions = 8;
    private const uint NoWrites = 1 << 1, NoReads = 1 << 2;
    private const uint AccessPort = Flash.Uicr + 0x208, PortIsProtected = 0x00;

    private readonly Flash flash;

    public Nvmc(Slot slot) : base(slot)
    {
        flash = Die.Find<Flash>();
        flash.IsWritable = false;
        flash.Unprotect();
        Show(Ready);
        Show(ReadyNext);
        Keep(Config);
        Show(ErasePage, ErasePartly);
        Keep(PartMs);
        Disregard(CacheConfig); // an instruction's mean time is the same with the cache and without
        Show(CacheHits, CacheMisses);
        for (var list = FirstList; list < FirstList + Lists * ListBytes; list += ListBytes)
        {
            Show(list, list + Permissions);
        }
        (this[Ready], this[ReadyNext], this[PartMs]) = (1, 1, 10);
    }

    public override uint Read(uint offset)
    {
        NoticeUnless(offset is not (CacheHits or CacheMisses) || !IsSet(CacheConfig, CacheCounts), offset);
        return base.Read(offset);
    }

    public override void Write(uint offset, uint value)
    {
        if (offset is >= ErasePage and <= ErasePartly)
        {
            Erase(offset, value);
        }
        else if (offset >= FirstList && IsDeclared(offset))
        {
            WriteList(offset, value);
        }
        else
        {
            base.Write(offset, value);
            flash.IsWritable = (this[Config] & Mode) == WriteEnabled;
        }
    }

    private void Erase(uint offset, uint value)
    {
        switch (offset)
        {
            case var _ when (this[Config] & Mode) != EraseEnabled:
                break;
            case ErasePage or ErasePcr0 when value < Flash.Bytes:
                flash.ErasePage(value);
                break;
            case ErasePartly when value < Flash.Bytes:
                flash.ErasePage(value, (this[PartMs] & 0x7F) * 1_000_000UL);
                break;
            case EraseAll when (value & 1) == 1:
                flash.EraseAll();
                break;
            // Product specification, NVMC, "Access port protection behavior".
            case EraseUicr when (value & 1) == 1 && (byte)flash.Read(AccessPort) != PortIsProtected:
                flash.ErasePage(Flash.Uicr);
                break;
        }
    }

    // Each register takes one write until a reset. A list counts once it has a page, a size and permissions.
    private void WriteList(uint offset, uint value)
    {
        if (this[offset] != 0 || value == 0)
        {
            return;
        }
        var list = offset / ListBytes * ListBytes;
        if (offset == list && this[list + Size] != 0 && this[list + Permissions] != 0)
        {
            return; // it is in force from address 0
        }
        this[offset] = value;
        var (start, size) = (this[list], this[list + Size] / Flash.PageBytes * Flash.PageBytes);
        if (start % Flash.PageBytes == 0 && start < Flash.Bytes && size != 0)
        {
            var noWrites = IsSet(list + Permissions, NoWrites);
            var noReads = IsSet(list + Permissions, NoReads);
            flash.Protect(start, Math.Min(size, Flash.Bytes - start), noWrites, noReads);
        }
    }
}
