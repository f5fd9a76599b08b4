-- Runs the file that it is given in a locale with a decimal comma and an order of its own.
assert(os.setlocale("de_DE.UTF-8"))
dofile(arg[1])
