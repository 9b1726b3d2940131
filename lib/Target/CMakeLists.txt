tbe_add_library(TbeTarget BuiltinOpStore.cpp Chip.cpp Target.cpp PUBLIC TbeLayout)
