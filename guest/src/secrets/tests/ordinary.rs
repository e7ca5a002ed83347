//! Text that only speaks of secrets is left alone.

use super::{mask, mask_file};

#[track_caller]
fn assert_untouched(path: &str, texts: &[&str]) {
    let masked = texts.iter().map(|text| mask_file(path, text));
    let changed: Vec<String> = masked.filter(|it| !texts.contains(&it.as_str())).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

const CODE: &[&str] = &[
    "errors = {\"password\": \"This field is required\"}",
    "token_type = \"Bearer\"",
    "typed = input(\"Password: \").strip(\"\\n\")",
    "if line.startswith(\"-----BEGIN PRIVATE KEY-----\"):\n    do_important_thing()\n\
     elif line.startswith(\"-----END PRIVATE KEY-----\"):",
    "password = request.POST['password']",
    "password = form.cleaned_data.get(\"password\")",
    "def login(user, password=None):",
    "password: String,",
    "post({'password': password})",
    "check(password=new_password)",
    "fields = (\"password\", \"last_login\")",
    "if password == \"\" {",
    "let key = Key::from_utf8_lossy_2d_3d(bytes);",
    "type = hidden ? \"password\" : \"text\"",
    "url = f\"redis://user:{password}@host\"",
];

#[test]
fn code_that_handles_secrets() {
    assert_untouched("login.py", CODE);
    assert_untouched(
        "login.ts",
        &[
            "self.password = password1",
            "'password' => env('MAIL_PASSWORD'),\n'verify_peer' => true,",
            "'password' => ['required', 'confirmed'],",
            "token = \"identifier\"",
            "const ACCESS_TOKEN = \"access_token\";",
            "const API_KEY = \"X-Api-Key\";",
            "forgotPassword: \"/forgot-password\",",
            "labels = { password: \"Password\", apiKey: \"Your API key\" }",
            "connect({ password: \"your-password-here\" })",
        ],
    );
}

#[test]
fn code_in_a_traceback() {
    for line in CODE {
        assert_eq!(mask(line), *line);
    }
}

#[test]
fn stand_ins_in_tests() {
    assert_untouched(
        "tests/test_login.py",
        &["login(password=\"secret\")", "login(password=\"testpass123\")"],
    );
}

#[test]
fn settings_that_refer_to_secrets() {
    assert_untouched(
        "config.yaml",
        &[
            "API_KEY=${API_KEY}",
            "PASSWORD=$(cat /run/secrets/db)",
            "token: ${{ secrets.GITHUB_TOKEN }}",
            "password: <%= ENV[\"DB_PASSWORD\"] %>",
            "password: !Ref DbPassword",
            "password: *shared",
            "password:\nuser: app",
            "password:\n  type: string\n  minLength: 8",
            "api_key: \"<your key>\"",
            "id-token: write",
            "password_min_length: 12",
            "DB_PASSWORD_FILE: /run/secrets/db",
            "private_key: /etc/ssl/private/shop.key",
            "\"registry-auth-token\": \"^5.0.2\",",
            "{\"password\": \"This field is required\"}",
            "secrets:\n  - db_password",
            "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password\n\
             - name: PORT\n  value: http",
            "secrets:\n  db:\n    file: db.txt\n    external: true",
            "TOKEN_EXPIRY=3600s",
            "\"token\": \"LIMIT\",",
            "inputs:\n  token:\n    required: true\n  platform:\n    default: linux/amd64",
            "kind: Secret\n---\nkind: ConfigMap\ndata:\n  colour: green",
        ],
    );
    assert_untouched("locales/de.json", &["\"password\": \"Passwort\","]);
}

#[test]
fn messages_and_logs() {
    for line in [
        "https://example.com:8080/a@b",
        "sk-learn-compatible-estimators",
        "Basic usage: 日本語",
        "Fix the password reset: the token expires too early",
        "FATAL: password authentication failed for user \"app\"",
        "SyntaxError: Unexpected token: else",
        "tests/test_password.py::test_token PASSED",
        "--- PASS: TestRounding (0.00s)",
        "PASS src/calc.test.js",
        "src/secret.rs:1204:17:error:unused",
        "docker run --name mysql -p3306:3306 mysql",
    ] {
        assert_eq!(mask(line), line);
    }
}
