target_sources(${FIRMWARE} PRIVATE groupkey.c)
