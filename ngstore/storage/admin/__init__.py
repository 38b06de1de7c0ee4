"""Operations on a whole store: browsing, describing, checking, compacting and copying it."""
