goal: Say what this project is for
acceptance:
  - The answer rests on a file that was read
packages:
  - id: survey
    role: explorer
    objective: List the files, read the one that says most about the project's purpose, and report that purpose.
