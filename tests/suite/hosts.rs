//! Values that cross to and from Lua, and hosts that are sandboxed or set a locale.
