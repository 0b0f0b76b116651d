#pragma once

#include <functional>

// Call it before any host is loaded, so that their own handlers get a signal first.
void CatchDeaths();

// For when the main thread crashes or calls `exit`. The process then ends as it would have.
void SetLastWords(std::function<void()> say);
