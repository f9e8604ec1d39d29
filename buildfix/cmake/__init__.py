"""buildfix's side of FrameworkOp.cmake: it reads the project and answers with a script."""
