name: work
