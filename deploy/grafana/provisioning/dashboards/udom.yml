apiVersion: 1
providers:
  - name: UDOM
    folder: UDOM
    type: file
    options:
      path: /etc/udom/dashboards
