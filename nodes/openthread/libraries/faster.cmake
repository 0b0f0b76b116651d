# Changes that give the same results in fewer instructions. Each needs its files as the pinned OpenThread has
# them, so that what a user's tree has changed in one is never replaced.

# Returns from the caller unless these files, one after the other, have a SHA-256 that starts so.
macro(require_unchanged digest)
    set(texts "")
    foreach(file ${ARGN})
        if(EXISTS ${OPENTHREAD_SOURCE}/src/core/${file})
            file(READ ${OPENTHREAD_SOURCE}/src/core/${file} text)
            string(APPEND texts "${text}")
        endif()
    endforeach()
    string(SHA256 found "${texts}")
    if(NOT found MATCHES ^${digest})
        return()
    endif()
endmacro()

# Changes each `old` in a file's copy. A header's copy is made here.
function(replace file old new)
    set(copy ${PROJECT_BINARY_DIR}/src/core/${file})
    if(file MATCHES "hpp$" AND NOT EXISTS ${copy})
        configure_file(${OPENTHREAD_SOURCE}/src/core/${file} ${copy} COPYONLY NO_SOURCE_PERMISSIONS)
    endif()
    file(READ ${copy} text)
    string(REPLACE "${old}" "${new}" text "${text}")
    file(WRITE ${copy} "${text}")
endfunction()

# Takes out the functions that begin so, and lets the file of that name in faster/ define them.
function(supplant file)
    set(copy ${PROJECT_BINARY_DIR}/src/core/${file})
    file(READ ${copy} text)
    foreach(opening ${ARGN})
        string(FIND "${text}" "\n${opening}" start)
        string(SUBSTRING "${text}" ${start} -1 rest)
        string(FIND "${rest}" "\n}" size)
        string(SUBSTRING "${rest}" 0 ${size} definition)
        string(REGEX REPLACE "[^\n]" "" empty_lines "${definition}")
        string(REPLACE "${definition}\n}" "${empty_lines}\n" text "${text}")
    endforeach()
    cmake_path(GET file STEM name)
    file(WRITE ${copy} "${text}\n#include <faster/${name}.cc>\n")
endfunction()

function(encrypt_by_words)
    require_unchanged(6accf5216016fe27 crypto/aes_ccm.hpp crypto/aes_ccm.cpp)
    supplant(crypto/aes_ccm.cpp "void AesCcm::Header" "void AesCcm::Payload(void")
endfunction()

function(sum_by_words)
    require_unchanged(27887be6b70205e9 net/checksum.hpp net/checksum.cpp)
    patch(net/checksum.cpp)
    supplant(net/checksum.cpp "void Checksum::AddData")
    return(PROPAGATE sources)
endfunction()

function(search_children_in_use)
    set(table thread/child_table)
    require_unchanged(c8f80195166ef81e ${table}.hpp ${table}.cpp)
    # In a union the slots are not constructed, so a native node does not touch those that it never needs.
    replace(${table}.hpp "Child    mChildren[kMaxChildren];"
        "uint16_t mSlotsToSearch = 1; union { Child mChildren[kMaxChildren]; }; public: void Shorten(void);"
    )
    replace(${table}.cpp "num = mMaxChildrenAllowed" "num = mSlotsToSearch")
    replace(${table}.cpp "Get<ChildTable>().mMaxChildrenAllowed" "Get<ChildTable>().mSlotsToSearch")
    replace(${table}.cpp "mMaxChildrenAllowed = aMaxChildren;"
        "mMaxChildrenAllowed = aMaxChildren; mSlotsToSearch = Min<uint16_t>(mSlotsToSearch + 1, aMaxChildren);"
    )
    supplant(${table}.cpp
        ChildTable::ChildTable "Child *ChildTable::GetNewChild" "uint16_t ChildTable::GetNumChildren"
    )
    patch(common/time_ticker.cpp)
    replace(common/time_ticker.cpp "Get<Mle::Mle>().HandleTimeTick();"
        "{ Get<ChildTable>().Shorten(); Get<Mle::Mle>().HandleTimeTick(); }"
    )
    return(PROPAGATE sources)
endfunction()

# The MAC's filter takes its first free entry, so none is in use beyond the furthest that it has taken.
function(search_filter_entries_in_use)
    set(filter mac/mac_filter)
    require_unchanged(c2551b14531e0b9a ${filter}.hpp ${filter}.cpp)
    patch(${filter}.cpp)
    replace(${filter}.hpp "Mode        mMode;" "uint16_t mEntriesToSearch = 0; Mode mMode;")
    replace(${filter}.cpp "if (entry.IsInUse() &&"
        "VerifyOrExit(&entry < mFilterEntries + mEntriesToSearch); if (entry.IsInUse() &&"
    )
    replace(${filter}.cpp "if (!entry.IsInUse())"
        "mEntriesToSearch = Max<uint16_t>(mEntriesToSearch, &entry - mFilterEntries + 1); if (!entry.IsInUse())"
    )
    return(PROPAGATE sources)
endfunction()

# For each advertisement, it asks twice for the cost to all 63 IDs, to see if one has changed. That of an ID
# that no router has cannot.
function(cost_only_routers_in_use)
    require_unchanged(2f08dc97ac897dfb thread/router_table.cpp)
    patch(thread/router_table.cpp)
    set(is_reachable "GetPathCost(Mle::Rloc16FromRouterId(routerId)) < Mle::kMaxRouteCost")
    replace(thread/router_table.cpp "${is_reachable}" "IsAllocated(routerId) && ${is_reachable}")
    return(PROPAGATE sources)
endfunction()

function(make_faster)
    encrypt_by_words()
    sum_by_words()
    search_filter_entries_in_use()
    if(PART STREQUAL ftd)
        search_children_in_use()
        cost_only_routers_in_use()
    endif()
    return(PROPAGATE sources)
endfunction()
