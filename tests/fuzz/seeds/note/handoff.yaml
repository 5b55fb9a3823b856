goal: "a: b" c
files: {created: [app/[id]/p.tsx]}
done_this_session:
  - task: x #21
    files: [a]
next: |
  one
