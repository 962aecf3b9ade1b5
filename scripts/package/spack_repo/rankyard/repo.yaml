repo:
  namespace: rankyard
  api: v2.0
