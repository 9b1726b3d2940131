tbe_add_library(TbeFiles StagedFile.cpp TemporaryFolder.cpp PUBLIC absl::statusor absl::strings)
